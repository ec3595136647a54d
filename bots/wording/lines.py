"""What the bot itself says in a conversation."""

from bots.wording.chapter import Chapter


class Lines(Chapter):
    """What the bot says in conversations."""

    unknown: str = "I don't know. I couldn't find that in my documents."
    unsure: str = "I don't know for sure, but these may help:"
    may_help: str = "These may help:"
    """After a persona's own `fallback.default`, or a reworded `unknown`."""
    no_model: str = "I can't answer that right now."
    withheld: str = "I wrote an answer that I can't post here. Could you ask another way?"
    greeting: str = "Hello, I'm {name}. What can I help you with?"
    thanks: str = "You're welcome!"
    farewell: str = "Goodbye for now!"
    acknowledgement: str = "Just ask if you need anything else."
    introduction: str = "I'm {name}. {description}"
    nothing_more: str = "That is all that my documents say about it."
    out_of_scope: str = "That isn't something I can help with."
    cast_can_help: str = "Here is what we can help with:"
    not_from_documents: str = "This answer is not from the documents."
    no_source: str = "I could not match this answer to a document, so please check it."
    not_in_documents: str = "My documents do not have {items}, so please check that."
    approved_answer: str = "An answer approved by staff."
    coming_back: str = "I have an answer to this now."
    """Above an answer that staff send to a question that had none."""
    done: str = "Done."
    cut_short: str = "The answer was cut short."
    attachment_skipped: str = "I did not read {name}: I read text files of up to {size} kB."
    picture_not_read: str = "I could not read any text in {name}. If it has some, please paste it."
    picture_partly_read: str = "I could not read all of the text in {name}."
    picture_busy: str = "I have too many pictures to read just now, so I did not read {name}."
    picture_unopened: str = (
        "I could not open {name}: I read PNG, JPEG, GIF and WebP pictures of up to {size} MB."
    )

    choose: str = "Who should take this one?"
    walks_on: str = "{guest} is stepping in for {host}."
    host_is_back: str = "{host} is back."
    now_primary: str = "I'll take it from here."
    primary_note: str = "{name} is now primary in this conversation."
    make_primary_button: str = "Make {name} primary"
    back_button: str = "Back to {name}"
    back: str = "I'm back. Where were we?"

    sent_privately: str = "I've answered you in a direct message."
    open_privately: str = "I have an answer for you alone, but I can't send you a direct message."
    open_privately_button: str = "Show me"
    show_passage_button: str = "Show passage"
    closest_passage_button: str = "Show passage"
    """Under suggestions."""
    helpful_button: str = "Helpful"
    not_helpful_button: str = "Not helpful"
    ask_a_person_button: str = "Ask a person"
    solved_button: str = "Mark as solved"
    offer_a_person: str = "I don't know this one. Would you like me to call a person?"
    no_person: str = "Sorry, there is nobody whom I can call here any more."
    person_called: str = "I've called a person. I'll stay out of the way until someone mentions me."
    person_already_called: str = "I've already called a person. They have your request."
    nobody_to_call: str = "Sorry, I'm a bot, and there is no person whom I can call from here."
    objection_others: str = "Sorry about that. These may help instead:"
    objection_nothing_else: str = (
        "Sorry about that. I have nothing else on it, but other words may find more."
    )
    documents_are: str = "These are the documents that you can ask about here:"
    more_documents: str = "and {count} more"
    no_documents: str = "I have no documents that you can ask about here."

    rate_limited: str = "That's a lot of messages at once. Please give me a minute, then ask again."
    busy: str = "I have too many questions waiting. Please ask again in a few minutes."
    not_served: str = "Sorry, I only answer members of the communities that I have been set up for."
    ask_in_workspace: str = "I don't know which server you are from. Ask me something there first, then here."
    which_workspace: str = "We share more than one server. Which one is this about? I'll remember."
    stale: str = "Sorry, I couldn't get to this in time. If you still need an answer, please ask again."
    gave_up: str = "Sorry, something went wrong and I couldn't answer that. Please try asking another way."

    staff_escalation: str = "A person is needed to help {member}. {link}"
    staff_escalation_private: str = (
        "{member} asked for a person in a private conversation. Please contact them."
    )
    staff_resolve_button: str = "Mark resolved"
    staff_crisis: str = "{member} may need support, and has been sent the crisis resources. {link}"
    staff_withheld: str = "A reply by {name} was withheld: {why}. {link}"
    staff_budget: str = (
        "The budget `{budget}` is spent for {subject}. Until midnight UTC, answers are quoted."
    )
    staff_draft: str = "A draft for {member}: {link}\n> {question}\n\n{draft}"
    staff_post_button: str = "Post it"


class SafetyLines(Chapter):
    """What the bot says when a filter steps in."""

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


class PlatformLines(Chapter):
    """What adapters say by themselves."""

    source: str = "Source: {sources}"
    sources: str = "Sources: {sources}"
    working: str = "is writing…"
    """The platform puts the app's name before it."""
    untitled_thread: str = "Question"
    member_command: str = "Talk to the cast"
    admin_command: str = "Manage the cast (admins only)"
    form_ready: str = "The form is ready."
    submit_button: str = "Submit"
    files_sent: str = "I sent you {names} in a direct message."
    files_failed: str = "I could not send you {names}. {reason}"
    try_again: str = "I could not find out who or where you are, so I did nothing. Please try again."
