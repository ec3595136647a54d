"""What members ask and what the model replies, the same for the released code and for today's."""

import json

from tests.fakes.model import Call, last_text

ERROR = "What does error E4012 mean?"
RENEW = "Where do I renew the VPN certificate?"
LEAVE = "How many days of annual leave do I get?"
SALARY = "Where does the salary band for engineers start?"
PRINTER = "Where is the toner for the printer kept?"
OFFICE, HOURS = "When is the office open?", "From eight to six on weekdays."
NOTE = "Please note that I want three crates of plums."
CANCEL = "Please cancel order 17."
RECEIPT = "Please send me the receipt for order 18."
DONE = "That is taken care of."

_REPLIES = {
    ERROR: "Error E4012 means that your VPN certificate has expired [1].",
    RENEW: "Renew it in the portal [1].",
    LEAVE: "Everyone gets 20 days of annual leave a year [1].",
    SALARY: "The salary band for engineers starts at 70,000 crowns [1].",
    PRINTER: "The toner for the printer is in the grey cupboard [1].",
    NOTE: Call("createItem", kind="wish", title="Plums", content="Three crates."),
    CANCEL: Call("cancel_order", number=17),
    RECEIPT: Call("send_receipt", number=18),
    "Name a city.": json.dumps({"name": "Bergen"}),
    "Name two cities.": json.dumps([{"name": "Bergen"}, {"name": "Oslo"}]),
    "Give the capital of Peru.": json.dumps({"Peru": "Lima"}),
}

# By the shell command that takes them with --jsonl.
LINES = {
    "ask --why": [
        {"text": ERROR, "conversation": "one", "user": "ann", "workspace": "terminal", "channel": "C1"},
        {"text": LEAVE},
        {"text": SALARY, "persona": "hr", "roles": ["managers"]},
        {"text": RENEW, "history": [{"role": "user", "text": ERROR}]},
        {"text": "Where is the parking?"},
        {"text": CANCEL, "persona": "shop"},
        {"text": ERROR, "persona": "nobody"},
    ],
    "search": [{"text": ERROR}],
}


def reply(body):
    if body["messages"][-1]["role"] == "tool":
        return DONE
    # A guest's briefing quotes earlier questions too.
    latest = max(_REPLIES, key=last_text(body).rfind)
    return _REPLIES[latest] if latest in last_text(body) else DONE


def env_file(model):
    return f"MODEL_URL={model.url}\nSHOP_NAME=Orchard\n"
