"""A turn, from a stored message to the events of its reply."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from bots.conversation.events import Event
from bots.conversation.job import Job
from bots.conversation.state import State
from bots.knowledge.search.findings import Said
from bots.runtime.core import Core
from bots.runtime.spend import Spend
from bots.text.secrets import mask
from bots.turn.agent.retrieving import address_of
from bots.turn.audience import Audience
from bots.turn.moves import Answer, Handoff
from bots.turn.on_stage import OnStage
from bots.turn.output import Output
from bots.turn.stages.buttons import follow_cue
from bots.turn.stages.cameos import cast, walk_on
from bots.turn.stages.closing import close
from bots.turn.stages.deflecting import deflect
from bots.turn.stages.intents import follow_intent
from bots.turn.stages.naming import call_by_name
from bots.turn.stages.recalling import recall
from bots.turn.stages.responding import respond
from bots.turn.stages.routing import route
from bots.turn.stages.scenes import play_scene
from bots.turn.stages.screening_in import screen_in
from bots.turn.stages.screening_out import screen_out
from bots.turn.turn import Turn
from storage.conversations import Conversation


async def begin_turn(
    core: Core,
    job: Job,
    *,
    emit: Callable[[Event], None],
    inbox_id: int | None = None,
    live: bool = False,
    stale: bool = False,
    anonymous: bool = False,
    earlier: Sequence[Said] = (),
) -> Turn:
    """With all that is given. `earlier`: lines that a script puts after those that are stored."""
    place, member = job.message.place, job.message.author
    workspace = await core.directory.get(place.workspace, revision=job.revision)
    await workspace.snapshot.models.learn_contexts()
    persona = workspace.cast.get(job.persona or "") or workspace.persona_of(place)
    # A trial's draft is shown to the staff first.
    staffs = filter(None, map(workspace.staff_place, workspace.cast.values())) if job.trial else ()
    reader = await core.readers.at(workspace, place, member, alone=job.alone, also=staffs)
    turn = Turn(
        core=core,
        workspace=workspace,
        shelf=workspace.snapshot.library.shelf,
        job=job,
        now=time.time(),
        inbox_id=inbox_id,
        live=live,
        stale=stale,
        anonymous=anonymous,
        conversation=Conversation(key=job.conversation, workspace=workspace.id),
        text=job.message.text,
        stage=OnStage(host=persona, speaker=persona),
        audience=Audience(reader),
        output=Output(emit=emit, masked=job.masked),
        state=State(),
        spend=Spend(core.database, workspace, member.id),
    )
    contacts, story = turn.settings.safety.mask_contacts, persona.safety == "fiction"
    for said in earlier:
        text = mask(said.text, contacts=contacts, story=story).text
        turn.output.new_lines.append(replace(turn.line(said.role, text), message=""))
    return await recall(turn)


async def take_turn(turn: Turn) -> Answer:
    """Each stage either makes a move or leaves the message to the next."""
    cast(turn)
    if turn.job.scene:
        return await play_scene(turn)
    call_by_name(turn)
    move = (
        await follow_cue(turn)
        or await screen_in(turn)
        or await deflect(turn)
        # "Can I talk to Ida?" asks for a persona, not for a person.
        or (None if address_of(turn).summons else await follow_intent(turn))
        or await route(turn)
        or await respond(turn)
    )
    while isinstance(move, Handoff):
        walk_on(turn, move)
        move = await screen_in(turn) or await deflect(turn) or await respond(turn)
    return await close(turn, await screen_out(turn, move))
