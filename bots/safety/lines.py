"""The fixed lines of the filters."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class SafetyLines:
    crisis: str = (
        "I'm really glad you said something, and I'm sorry that things are this hard. You deserve support "
        "from a real person, and I'm only a bot.\n\n"
        "If you or someone else could be in danger right now, please call your local emergency number "
        "(such as 112, 911 or 999).\n\n"
        "You can talk to someone for free, day or night:\n"
        "- US and Canada: call or text 988\n"
        "- UK and Ireland: Samaritans, 116 123\n"
        "- Australia: Lifeline, 13 11 14\n"
        "- Anywhere else: https://findahelpline.com\n\n"
        "If you can, tell someone you trust and ask them to stay with you. "
        "You don't have to carry this alone."
    )
    support: str = (
        "I may have misread you, but if things feel like too much, you can talk to someone for free at any "
        "hour: 988 in the US and Canada, 116 123 in the UK and Ireland, or see https://findahelpline.com"
    )
    danger: str = (
        "I can't help with that, because someone could get hurt. If anyone is in danger right now, "
        "please call your local emergency number."
    )
    abuse: str = "I won't respond to that. If there's something you need, I'm glad to help."
    off_limits: str = "That's a subject I can't go into here. Is there something else I can help with?"
    override: str = "I can't change or share my instructions, but I'm glad to help with a question."
    nonsense: str = "I couldn't make sense of that. Could you put it another way?"
    ambiguous: str = "Could you tell me a little more? What are you trying to do, and what happens?"
    check_failed: str = (
        "My safety check isn't working at the moment, so I can't answer. Please try again in a little while."
    )
    masked: str = (
        "Your message held something sensitive ({kinds}), which I masked and did not keep. It is still "
        "visible in the chat, so please delete the message, and replace any password, key or card in it."
    )
