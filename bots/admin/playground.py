"""Trying the cast as a member would. Nothing is posted, nobody is called, and only spending is counted."""

import asyncio
import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from bots.admin import errors
from bots.admin.actor import Actor
from bots.admission.admit import is_story, new_job
from bots.chat.inbound import PROGRAM_CHANNELS, Attachment, Member, Message, Place
from bots.chat.platform import Refused
from bots.chat.unconnected import Unconnected
from bots.conversation.buttons import CueButton, ShowPassages
from bots.conversation.events import Event, Reply
from bots.conversation.job import Job, scene_key
from bots.conversation.trace import Step, Total
from bots.knowledge.sources.threads import is_a_thread
from bots.turn.agent.tree import keeping_tree
from bots.turn.run import begin_turn, take_turn
from bots.turn.saving import save_conversation
from bots.turn.summarising import summarise_if_due
from storage import erasure, escalations
from storage.buttons import StoredButton
from storage.conversations import PLAYGROUND


@dataclass(kw_only=True)
class Round:
    """One message or press, and the reply as far as it has come."""

    job: Job
    """With its secrets masked."""
    pressed: str = ""
    """The label of the button that asked for it."""
    reply: Reply = field(default_factory=Reply)
    buttons: dict[str, StoredButton] = field(default_factory=dict)
    steps: Sequence[Step] = ()
    outcome: str | None = None
    """None until it is over."""
    version: int = 0
    _changed: asyncio.Event = field(default_factory=asyncio.Event)

    async def changes_from(self, version: int) -> None:
        while self.version == version and self.outcome is None:
            await self._changed.wait()

    def show(self, event: Event | None = None) -> None:
        if event:
            self.reply.apply(event)
        self.version += 1
        self._changed.set()
        self._changed = asyncio.Event()

    def passages_behind(self, button: str) -> ShowPassages | None:
        row = self.buttons.get(button)
        return ShowPassages.of(row) if row and row.kind == ShowPassages.kind else None

    def can_press(self, button: str) -> bool:
        return button in self.buttons and self.buttons[button].kind == CueButton.kind


class Playground:
    """One conversation, in one channel and with some roles."""

    def __init__(self, channel: str, roles: Sequence[str], persona: str | None = None) -> None:
        """`persona`: the host, instead of the channel's own."""
        self.id = uuid.uuid4().hex
        self.channel = "" if channel in PROGRAM_CHANNELS else channel
        self.roles, self.persona = tuple(roles), persona
        self._began_at = time.time()
        self.rounds: list[Round] = []
        self._in_order = asyncio.Lock()

    async def require_open_to(self, actor: Actor) -> None:
        """At every look, since the actor may have lost a role that its replies rest on."""
        actor.require_admin()
        if not (actor.is_operator or set(self.roles) <= set(actor.member.roles)):
            raise errors.RolesNotYours
        if self.channel and not await actor.can_read(self.channel):
            raise errors.CannotReadThere

    async def quotes_the_erased(self, actor: Actor) -> bool:
        """Whether it may: a reply can hold a member's words, from a solved thread or an approved answer."""
        shelf, workspace = actor.workspace.snapshot.library.shelf, actor.workspace.id
        posts = (each.post for round in self.rounds for each in round.reply.outgoing)
        cited = {source.document for post in posts for source in post.sources}
        if any(is_a_thread(document) and document not in shelf.layout.files for document in cited):
            return True
        async with actor.core.database.read(brief=True) as connection:
            return await erasure.anyone_forgotten_since(connection, workspace, self._began_at)

    async def say(self, actor: Actor, text: str, files: Mapping[str, tuple[str, bytes]]) -> Round:
        """`files`: each one's media type and content, by name. It returns before the turn is over."""
        await self.require_open_to(actor)
        workspace = actor.workspace
        place = Place(
            platform=PLAYGROUND, workspace=workspace.id, channel=self.channel or PLAYGROUND, thread=self.id
        )
        message = Message(
            id=uuid.uuid4().hex,
            place=place,
            author=Member(id=actor.member.id, name=actor.member.name, roles=self.roles),
            text=text,
            sent_at=time.time(),
            mentions_bot=True,
            attachments=tuple(
                Attachment(name=name, url=name, size=len(content), media_type=kind)
                for name, (kind, content) in files.items()
            ),
        )
        story = is_story(workspace, message, self.persona)
        job = new_job(message, workspace.settings, "it was asked in the playground", story=story)
        job = replace(job, alone=True, persona=None if self.rounds else self.persona)
        if workspace.channel(place).listen == "scene":
            job = replace(job, scene="spoken", conversation=scene_key(place))
        return self._start(actor, Round(job=job), {name: content for name, (_, content) in files.items()})

    async def press(self, actor: Actor, button: str) -> Round:
        await self.require_open_to(actor)
        earlier = next((each for each in self.rounds if each.can_press(button)), None)
        if earlier is None:
            raise errors.NotWaitingAnyMore
        offered = (each for outgoing in earlier.reply.outgoing for each in outgoing.post.buttons)
        label = next(each.label for each in offered if each.id == button)
        cue = CueButton.of(earlier.buttons[button])
        # Buttons under one reply exclude each other, as Confirm and Cancel must.
        earlier.buttons = {key: row for key, row in earlier.buttons.items() if not earlier.can_press(key)}
        job = replace(cue.job, cue=cue.pressed(button, cue.job.message.author))
        return self._start(actor, Round(job=job, pressed=label), {})

    def _start(self, actor: Actor, round: Round, files: Mapping[str, bytes]) -> Round:
        self.rounds.append(round)
        actor.core.background.start(self._play(actor, round, files))
        return round

    async def _play(self, actor: Actor, round: Round, files: Mapping[str, bytes]) -> None:
        core = replace(actor.core, platforms={PLAYGROUND: _Attached(files)})
        try:
            async with self._in_order:
                turn = await begin_turn(
                    core, round.job, emit=round.show, live=actor.workspace.settings.stream
                )
                async with keeping_tree(turn):
                    await take_turn(turn)
                round.buttons = {row.id: row for row in turn.output.buttons}
                turn.output.buttons.clear()
                async with core.database.write() as connection:
                    await save_conversation(connection, turn)
                    await escalations.resolve(connection, turn.workspace.id, turn.job.conversation)
                    await turn.spend.save_use(connection)
                summarise_if_due(turn)
            total = Total(calls=turn.spend.calls, tokens=turn.spend.total.tokens, cost=turn.spend.total.cost)
            round.steps, round.outcome = (*turn.trace.steps, total), turn.trace.outcome
        finally:
            round.outcome = round.outcome or "failed"
            round.reply.withdraw_draft()
            round.show()


class _Attached(Unconnected):
    def __init__(self, files: Mapping[str, bytes]) -> None:
        super().__init__(PLAYGROUND)
        self._files = files

    async def download(self, attachment: Attachment, max_bytes: int) -> bytes:
        content = self._files.get(attachment.url)
        if content is None or len(content) > max_bytes:
            raise Refused(f"{attachment.name} is too large, or no longer at hand.")
        return content
