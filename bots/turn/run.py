"""A turn, from a stored message to the events of its reply."""

from bots.turn.agent.retrieving import address_of
from bots.turn.moves import Answer, Handoff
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


async def take_turn(turn: Turn) -> Answer:
    """Each stage either makes a move or leaves the message to the next."""
    await turn.snapshot.models.learn_contexts()
    await recall(turn)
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
