import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bots.text.secrets import Masked, mask

# Put together here, so that no scanner takes this file for a leak.
RANDOM = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6"
KEY = f"-----BEGIN RSA {'PRIVATE'} KEY-----\n{RANDOM}\n{RANDOM}\nAb==\n-----END RSA PRIVATE KEY-----"
TOKENS = [
    "xox" + "b-1234567890-" + RANDOM,
    "xapp-" + "1-A012-" + RANDOM,
    "sk-" + "proj-" + RANDOM,
    "ghp" + "_" + RANDOM,
    "AKIA" + "Q3EGRT5YUI7PLK2M",
    "AIza" + RANDOM,
    "dckr_" + "pat_" + RANDOM,
    "dapi" + "0a1b2c3d" * 4,
    "abc8Q" + "~" + RANDOM,
    f"M{RANDOM[:25]}.Gh3k9a.{RANDOM}",
    f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}",
]


@pytest.mark.parametrize("token", TOKENS)
@pytest.mark.parametrize("frame", ["use {} here.", "`{}`", "密钥是{}谢谢", "KEY={}"])
def test_a_token_is_masked_wherever_it_stands(token, frame):
    assert mask(frame.format(token)) == Masked(frame.format("[masked]"), ("token",))


@pytest.mark.parametrize(
    ("frame", "secret", "kind"),
    [
        ("my password is {}", "hunter2", "password"),
        ("My password is {}, and it fails", "sunshine", "password"),
        ("my password is {} and I can't log in", "Tr0ub4dor&3", "password"),
        ('the password for the admin account is "{}".', "correct horse battery", "password"),
        ("I changed my password to {}", "Winter2026!", "password"),
        ("user: bo\npassword: {}", "letmein", "password"),
        ("**Password:** {}", "s3cret!", "password"),
        ("DB_PASSWORD={}", "swordfish", "password"),
        ('{{"password": "{}"}}', "a b c d", "password"),
        ("login bo pw {}", "abc123xyz", "password"),
        ("I tried {} as my password", "Winter2026!", "password"),
        ("my pasword used to be {}", "hunter2", "password"),
        ("my password ({}) expired", "hunter22", "password"),
        ("<password>{}</password>", "hunter22", "password"),
        ("creds: bo:{}", "hunter22", "password"),
        ("mysql -u root -p{} shop", "hunter22", "password"),
        ("mysql -u root \\\n  -p{} shop", "a$Sw0rd99x", "password"),
        ("sshpass -p {} ssh host", "swordfish", "password"),
        ("curl -X POST https://example.com \\\n  -u admin:{} -d a", "Sw0rd$fish99", "password"),
        ("password:\n```\n{}\nuser bob\n```", "Sw0rdfish1", "password"),
        ("password:\r\n{}", "Sw0rdfish1", "password"),
        ("password:\n```\n{}\n```", "Sw0rdfish1", "password"),
        ("mi contraseña es {}", "hunter22", "password"),
        ("my 2fa code is {}", "482913", "password"),
        ("here is my token {}", RANDOM, "token"),
        ("card no.{}", "4111 – 1111 – 1111 – 1111", "card number"),
        ("my pin is {}", "4821", "password"),
        ("postgres://bo:{}@db.internal/app", "p@ss", "password"),
        ("api_key = '{}'", RANDOM, "token"),
        ("Authorization: Bearer {}", RANDOM, "token"),
        ("https://hooks.slack.com/services/{}", f"T01/B02/{RANDOM}", "token"),
        ("here:\n{}\nwhy does it fail?", KEY, "private key"),
        ("{}", KEY.replace("\n", "\\n"), "private key"),
        ("{}\nit is cut off", KEY.partition("\nAb")[0], "private key"),
        ("pay with {} please", "4111 1111 1111 1111", "card number"),
        ("{} 12/27", "5555-5555-5555-4444", "card number"),
        ("amex {}.", "378282246310005", "card number"),
    ],
)
def test_only_the_secret_is_replaced(frame, secret, kind):
    assert mask(frame.format(secret)) == Masked(frame.format("[masked]"), (kind,))


@pytest.mark.parametrize(
    "text",
    [
        "my password is expired",
        "my password is not working",
        "My password is wrong, apparently",
        "the password is case-sensitive",
        "my password is 12 characters long",
        "my password is about to expire",
        "what if my password is pwned?",
        "how do I reset my password to something else",
        "I forgot my password: what now?",
        "Password: <your password>",
        'password = os.environ["DB_PASSWORD"]',
        "password reset for O365",
        "forgot my password (INC0012345)",
        "the password should be 12-character or longer",
        "Keepass2 is my password manager",
        "curl -u user:password https://example.com",
        "curl -u user:API_TOKEN https://example.com",
        "curl -u user:$PASSWORD https://example.com",
        "mysql -u root -p shop",
        "mysql -h db -port 3306",
        "curl https://api-us.example.com:8443/v1/status",
        'curl -H "X-User-Id:12345" https://example.com',
        "Is the sshpass -p option safe?",
        "Use curl -u user:password.",
        "After I type my password:\n```\nERROR_1045 denied\n```",
        "pin 1234 to the board",
        "the key is 9fceb02d0ae598e95dc970b74767f19372d61af8",
        f"the public key is {RANDOM}",
        "send the password to bob2024",
        "my boarding pass is AB12345",
        "api_key: ${OPENAI_API_KEY}",
        "the token is refresh_token_value",
        "postgres://user:password@localhost/db",
        "the file starts with -----BEGIN OPENSSH PRIVATE KEY----- on its first line",
        "<@411111111111111110> see 1234567890123456785",
        "order number 4111111111111111",
        "4111 1111 1111 1112",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "pip install sk-learn-extras-for-everyone",
        "mail bo@example.com or call +44 20 7946 0958",
    ],
)
def test_what_only_resembles_a_secret_stays(text):
    assert mask(text) == Masked(text, ())


def test_contacts_are_masked_on_request():
    text = "bo@example.com, +44 20 7946 0958 or (415) 555-0132, 2026-12-25, 10.0.0.1, <@123456789012345678>"
    assert mask(text, contacts=True) == Masked(
        "[masked], [masked] or [masked], 2026-12-25, 10.0.0.1, <@123456789012345678>",
        ("e-mail address", "phone number"),
    )


FRAGMENTS = [
    *TOKENS,
    KEY,
    "my password is ",
    "pw=",
    "token: ",
    "4111111111111111",
    "a://b:",
    "hunter2",
    *"@\"' \n.x",
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join), st.booleans())
@settings(deadline=None, max_examples=300)
def test_masking_twice_changes_nothing(text, contacts):
    once = mask(text, contacts=contacts).text
    assert mask(once, contacts=contacts) == Masked(once, ())


@pytest.mark.parametrize(
    "unit", ["a", "1", "1111 ", "eyJ", "a.", "a@", "://a:", "password ", "sk-", " ", "a1 ", "key ", "curl "]
)
def test_a_huge_repetitive_text_is_read_to_its_end(unit):
    text = unit * (100_000 // len(unit))
    assert mask(f"{text}\nmy pin is 4821", contacts=True).text.endswith("my pin is [masked]")
