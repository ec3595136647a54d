"""The way from chat into the console."""

from yarl import URL

from bots.admin import signing_in
from bots.commands.actions import CommandAction, Rights, Values
from bots.commands.call import Call
from bots.text.formatting import duration, fill, paragraphs


async def _console(call: Call, _: Values) -> str:
    link = URL(await signing_in.link_for(call))
    is_local = link.host in ("localhost", "::1") or (link.host or "").startswith("127.")
    return paragraphs(
        fill(call.words.console_link, link=link, duration=duration(signing_in.LINK_SECONDS)),
        fill(call.words.console_on_loopback, port=link.port) if is_local else "",
    )


ACTIONS = (
    CommandAction("console", "Get a link that signs you in to the web console.", Rights.STAFF, _console),
)
