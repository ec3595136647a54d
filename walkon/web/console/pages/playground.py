"""Chatting with the cast as a member, with the trace beside each reply."""

import asyncio
from contextlib import suppress
from pathlib import PurePosixPath

from aiohttp import web
from aiohttp.helpers import content_disposition_header

from bots.admin import exchanges
from bots.admin.playground import Playground, Round
from bots.chat.inbound import PROGRAM_CHANNELS
from bots.knowledge.sources.uploads import safe_name
from walkon.web.console.visit import Route, Visit, number

_MOST_BYTES = 25 * 2**20
_MOST_ROUNDS = 100
_EXAMPLES = 4
_PATIENCE_SECONDS = 20
_BETWEEN_DRAFTS_SECONDS = 0.08
# For all but the operator, each draft has their rights looked up on the platform.
_BETWEEN_CHECKED_DRAFTS_SECONDS = 0.5
# In an address, where a letter may take twelve bytes.
_CARRIED_LENGTH = 600
_GONE = "That conversation is no longer kept. This is a new one."
_FULL = f"A conversation here takes {_MOST_ROUNDS} messages. This is a new one."
_PICTURES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".webp": "image/webp"}


async def _new(visit: Visit) -> web.Response:
    """`turn`: a stored one, whose question and channel it starts with."""
    viewer, text, channel = visit.viewer, visit.asked("text"), visit.asked("channel")
    if id := number(visit.asked("turn")):
        (exchange,) = await exchanges.with_texts(viewer, [await exchanges.turn_of(viewer, id)])
        text, channel = exchange.question, exchange.trace.channel
    workspace = viewer.workspace
    sources = [source for persona in workspace.cast.values() for source in persona.knowledge]
    roles = {role for source in sources for role in source.roles}
    in_use = await exchanges.channels_in_use(viewer)
    channels = {id: name for id, name in in_use.items() if id not in PROGRAM_CHANNELS}
    if viewer.is_operator:
        # Those that the folder names can be tried before the bot has ever seen them.
        named = (*workspace.settings.channels, *(each for source in sources for each in source.channels))
        unseen = (name for name in named if name not in channels and name.lower() not in workspace.pins)
        channels |= {name: name.removeprefix("#") for name in unseen}
    host = workspace.cast.get(visit.asked("persona"), workspace.cast.default)
    examples = [
        persona.tests[0].say if persona.tests else next(iter(persona.scope.examples), "")
        for persona in workspace.cast.around(host)
    ]
    return await visit.page(
        "playground",
        id=None,
        ground=Playground(channel, (), visit.asked("persona") or None),
        text=text,
        channels=channels,
        roles=sorted(roles if viewer.is_operator else roles & set(viewer.member.roles)),
        examples=list(filter(None, examples))[:_EXAMPLES],
    )


async def _start(visit: Visit) -> web.Response:
    persona = visit.typed("persona") and visit.viewer.persona(visit.typed("persona")).id
    ground = Playground(visit.typed("channel"), visit.ticked("roles"), persona or None)
    if await _speak(visit, ground) is None:
        return visit.redirect(visit.url("playground"))
    return visit.redirect(visit.url("playground", visit.kept.playgrounds.add(visit.owner, ground)))


async def _speak(visit: Visit, ground: Playground) -> Round | None:
    text = (visit.typed("example") or visit.typed("text")).strip()
    files = {
        safe_name(each.filename): (each.content_type, await asyncio.to_thread(each.file.read))
        for each in visit.files("files")
    }
    return await ground.say(visit.viewer, text, files) if text or files else None


async def _kept(visit: Visit) -> Playground | None:
    ground = visit.kept.playgrounds.get(visit.owner, visit.path("id"))
    if ground is None or await ground.quotes_the_erased(visit.viewer):
        visit.kept.playgrounds.drop(visit.owner, visit.path("id"))
        return None
    await ground.require_open_to(visit.viewer)
    return ground


async def _ground(visit: Visit) -> Playground:
    if ground := await _kept(visit):
        return ground
    raise web.HTTPNotFound


async def _show(visit: Visit) -> web.Response:
    if (ground := await _kept(visit)) is None:
        return visit.redirect(visit.url("playground"), _GONE)
    channels = await exchanges.channels_in_use(visit.viewer)
    return await visit.page("playground", id=visit.path("id"), ground=ground, text="", channels=channels)


async def _go_on(visit: Visit) -> web.Response:
    ground = await _kept(visit)
    if ground is None or len(ground.rounds) >= _MOST_ROUNDS:
        text = visit.viewer.masked(visit.typed("text"))[:_CARRIED_LENGTH]
        return visit.redirect(visit.url("playground", text=text), _FULL if ground else _GONE)
    button = visit.typed("button")
    round = await (ground.press(visit.viewer, button) if button else _speak(visit, ground))
    if not visit.is_partial:
        return visit.redirect(visit.url("playground", visit.path("id")) + "#message")
    return _part(visit, ground, ground.rounds.index(round)) if round else web.Response(status=204)


async def _round(visit: Visit) -> web.Response:
    """Waits until there is more to show than the version `seen`."""
    ground = await _ground(visit)
    if (index := number(visit.path("round"))) >= len(ground.rounds):
        raise web.HTTPNotFound
    with suppress(TimeoutError):
        changes = ground.rounds[index].changes_from(number(visit.asked("seen")))
        await asyncio.wait_for(changes, _PATIENCE_SECONDS)
    if ground.rounds[index].outcome is None:
        await asyncio.sleep(
            _BETWEEN_DRAFTS_SECONDS if visit.viewer.is_operator else _BETWEEN_CHECKED_DRAFTS_SECONDS
        )
    return _part(visit, ground, index)


def _part(visit: Visit, ground: Playground, index: int) -> web.Response:
    return visit.part("round", id=visit.path("id"), round=ground.rounds[index], index=index)


async def _file(visit: Visit) -> web.Response:
    ground, index, name = await _ground(visit), number(visit.path("round")), visit.asked("name")
    posts = (each.post for round in ground.rounds[index : index + 1] for each in round.reply.outgoing)
    file = next((each for post in posts for each in post.files if each.name == name), None)
    if file is None:
        raise web.HTTPNotFound
    if picture := _PICTURES.get(PurePosixPath(name).suffix.lower()):
        return web.Response(body=file.content, content_type=picture)
    headers = {"Content-Disposition": content_disposition_header("attachment", filename=safe_name(name))}
    return web.Response(body=file.content, content_type="application/octet-stream", headers=headers)


ROUTES = (
    Route("GET", "/playground", "admin", _new),
    Route("POST", "/playground", "admin", _start, _MOST_BYTES),
    Route("GET", "/playground/{id}", "admin", _show),
    Route("POST", "/playground/{id}", "admin", _go_on, _MOST_BYTES),
    Route("GET", "/playground/{id}/{round}", "admin", _round),
    Route("GET", "/playground/{id}/{round}/file", "admin", _file),
)
