import pytest

from bots.routing.names import read_address

NAMES = {
    "grimbold": ("Grimbold", "Grim"),
    "lyra": ("Lyra",),
    "zoe": ("Zoë O'Neil", "Zoë"),
    "it": ("IT",),
    "hr": ("HR",),
    "help": ("Help",),
    "desk": ("Front Desk",),
    "will": ("Will",),
    "travel": ("Travel",),
}

SPOKEN_TO = {
    "lyra": [
        "Lyra, sing a song",
        "hi Lyra",
        "Lyra",
        "LYRA!!!",
        "lyra?",
        "@Lyra",
        "@lyra is the inn open",
        "can you sing @Lyra",
        "lyra can u sing",
        "lyra sing",
        "what about you lyra",
        "your turn Lyra",
        "lyraaa come here",
        "lyra that was beautiful",
        "that was beautiful lyra",
        "where are you from lyra?",
        "I turn to Lyra. What now?",
        "i want to talk to lyra not you",
        "Lyra: one more",
        "**Lyra**, one more",
        "hey there lyra 👋",
        "ok so lyra whats next",
        "good evening, Lyra. Any news?",
        "what do you think, Lyra?",
        "what do you think lyra",
        "sing us a song lyra",
        "thank you so much lyra",
        "thanks Grimbold, Lyra what about you?",
        "Grimbold is boring. Lyra, you tell it",
        "*sits down* Lyra, play something",
        'I lean over. "Lyra, who is that man?"',
        "tell me, Lyra, where did you learn that",
        "Lyra, what do you think of Grimbold?",
        "Lyra, Grimbold is lying",
        "Lyra, ask Grimbold for the key",
    ],
    "grimbold": ["Grimbold, sing a song", "grim pour me an ale", "Grimbold, what do you think of Lyra?"],
    "zoe": ["zoe oneil, are you there", "hi Zoe"],
    "it": [
        "IT, my laptop is dead",
        "hey IT my vpn dropped",
        "it: printer jammed",
        "thanks IT",
        "@it no wifi",
    ],
    "hr": ["HR, how many days do I get?", "hr can you check my leave", "hello hr"],
    "help": ["hi Help", "Help: where are the docs?", "what do you say, Help?", "@help where are the docs"],
    "desk": ["Front Desk, where do I park?", "hey front desk where do i park"],
    "will": ["hey Will, got a minute?", "thanks, Will"],
}

SPOKEN_OF = [
    "Lyra is a fine singer",
    "lyra can sing",
    "Lyra gave me a coin",
    "Lyra sings a song",
    "Lyra hit me",
    "call me Lyra",
    "how often do you travel",
    "that was about Lyra",
    "tell me a story about Lyra",
    "*Lyra* is a fine singer",
    "Lyra's lute is out of tune",
    "have you seen Lyra?",
    "do you like lyra",
    "are you Lyra?",
    "what do you think of @Lyra",
    "who is better, Grimbold or Lyra?",
    "Grimbold and Lyra are married",
    "the bard, Lyra, sings every night",
    "I talked to Lyra yesterday",
    "I don't want to talk to Lyra",
    "do I need to talk to HR about this?",
    "should I speak with HR",
    "I want to talk to IT support staff in person",
    "HR policy on sick days",
    "HR said I have 20 days",
    "who runs people operations (HR)?",
    "mail hr@example.com",
    "front desk opening hours",
    "is the front desk open",
    "it is broken",
    "it keeps crashing, can you fix it?",
    "thanks it works",
    "damn it, my laptop died",
    "IT is slow today",
    "HOW DO I FIX IT",
    "I want to talk to it",
    "help",
    "Help, my laptop is broken",
    "Help me reset my password",
    "my vpn is down, help!",
    "can you help",
    "please help",
    "get me help",
    "Will you help me?",
    "> Lyra, sing\nwho wrote that?",
    "run `lyra, start` first",
]


@pytest.mark.parametrize(
    ("text", "persona"), [(text, persona) for persona, texts in SPOKEN_TO.items() for text in texts]
)
def test_a_persona_is_spoken_to(text, persona):
    assert read_address(text, NAMES).to == (persona,)


@pytest.mark.parametrize("text", SPOKEN_OF)
def test_a_name_that_is_part_of_the_sentence_calls_nobody(text):
    assert read_address(text, NAMES).to == ()


@pytest.mark.parametrize(
    "text",
    [
        "Grimbold and Lyra, what do you two think?",
        "Grimbold, Lyra, good evening",
        "hi grim & lyra",
        "@Grimbold @Lyra settle this",
        "Grimbold, an ale. Lyra, a song!",
    ],
)
def test_two_are_spoken_to_in_their_order(text):
    assert read_address(text, NAMES).to == ("grimbold", "lyra")


@pytest.mark.parametrize(
    "text",
    [
        "I want to talk to Lyra",
        "i wanna speak with lyra pls",
        "can I talk to Lyra?",
        "I'd like a word with Lyra",
        "Grimbold, get me Lyra",
        "could you put me through to Lyra",
        "is Lyra around?",
    ],
)
def test_a_persona_is_asked_for(text):
    address = read_address(text, NAMES)
    assert address.to == ("lyra",)
    assert address.summons
    assert address.rest == ""


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("HR, how many days do I get?", "how many days do I get?"),
        ("how many days do I get, HR?", "how many days do I get?"),
        ("I need to talk to HR about parental leave", "parental leave"),
        ("who is in HR?", "who is in HR?"),
    ],
)
def test_the_rest_is_what_was_asked(text, rest):
    assert read_address(text, NAMES).rest == rest


def test_a_name_is_heard_at_either_end_of_a_long_paste():
    paste = "some line of a log " * 5000
    assert read_address(f"Lyra, read this: {paste}", NAMES).to == ("lyra",)
    assert read_address(f"{paste}\nwhat do you make of it, Lyra?", NAMES).to == ("lyra",)
