"""The files that come with a message: text files, and pictures. Only their masked text outlives the turn."""

import asyncio
import functools
import logging
from dataclasses import dataclass, field

from bots.chat.inbound import Attachment, Message
from bots.chat.platform import Platform, PlatformError
from bots.knowledge.reading import formats
from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.screenshot import Screenshot
from bots.model.types import PicturePart
from bots.runtime.picture_queue import Busy
from bots.text.formatting import fill
from bots.text.logs import condensed, reports_fault
from bots.text.secrets import mask
from bots.turn.turn import Turn
from personas.decoding import NotText, decode
from storage.extras import needs

log = logging.getLogger(__name__)

ATTACHMENT_BYTES = 2**20
PICTURE_BYTES = 20 * 2**20
MOST_ATTACHMENTS = 3
# With more blocks of text than this, a picture shows more than one window.
_CROWDED = 8
# A longer file is a log, and counts by its error lines and its end.
_WHOLE_CHARACTERS, _CONDENSED_CHARACTERS = 32_000, 6000
_TEXT_SUFFIXES = {"txt", "md", "log", "csv", "json", "yaml", "yml", "toml", "ini", "cfg", "conf", "env"}
_TEXT_TYPES = ("text/", "application/json", "application/xml", "application/x-sh", "application/yaml")


@dataclass
class Attached:
    """What a message's files add to it."""

    texts: list[str] = field(default_factory=list)
    pictures: list[PicturePart] = field(default_factory=list)
    """For a model that can see."""
    clutter: list[str] = field(default_factory=list)


async def read_attachments(turn: Turn, platform: Platform) -> Attached:
    """What is not read is named under the reply."""
    attached = Attached()
    for number, attachment in enumerate(turn.job.message.attachments):
        has_room = number < MOST_ATTACHMENTS
        if has_room and _is_picture(attachment) and _can_look(turn):
            await _add_picture(turn, platform, attachment, attached)
        elif has_room and (text := await _text_of(platform, attachment)) is not None:
            text, kinds = await _masked(turn, text)
            turn.output.masked = tuple(dict.fromkeys((*turn.output.masked, *kinds)))
            attached.texts.append(text)
        else:
            skipped = turn.phrasebook.lines.attachment_skipped
            turn.output.notes.append(fill(skipped, name=attachment.name, size=ATTACHMENT_BYTES // 1024))
    return attached


def pictures_in(message: Message) -> list[Attachment]:
    """Those whose text can be read here."""
    return [each for each in message.attachments if _is_picture(each) and formats.is_installed("ocr")]


async def text_in(turn: Turn, platform: Platform, picture: Attachment) -> str:
    """Of a picture in an earlier message. Masked, and without its clutter."""
    try:
        found = await _look(turn, platform, picture, for_model=False)
    except Busy:
        return ""
    return _faults_and_clutter((await _masked(turn, found.text))[0])[0] if found else ""


def _faults_and_clutter(text: str) -> tuple[str, str]:
    """On a whole desktop, the inbox behind an error has far more words than the error."""
    blocks = text.split("\n\n")
    faults = [block for block in blocks if reports_fault(block)]
    if len(blocks) <= _CROWDED or not faults:
        return text, ""
    return "\n\n".join(faults), "\n\n".join(block for block in blocks if block not in faults)


def _is_picture(attachment: Attachment) -> bool:
    return formats.is_picture(attachment.name) or attachment.media_type.startswith("image/")


def _can_look(turn: Turn) -> bool:
    if formats.is_installed("ocr") or turn.snapshot.models.any_sees:
        return True
    _tell_operator()
    return False


@functools.cache
def _tell_operator() -> None:
    log.warning("A member sent a picture, and %s", needs("ocr", "reading its text"))


async def _add_picture(turn: Turn, platform: Platform, attachment: Attachment, attached: Attached) -> None:
    lines, output = turn.phrasebook.lines, turn.output
    try:
        found = await _look(turn, platform, attachment, for_model=turn.snapshot.models.any_sees)
    except Busy:
        output.notes.append(fill(lines.picture_busy, name=attachment.name))
        return
    if found is None:
        output.notes.append(fill(lines.picture_unopened, name=attachment.name, size=PICTURE_BYTES // 2**20))
        return
    text, kinds = await _masked(turn, found.text)
    output.masked = tuple(dict.fromkeys((*output.masked, *kinds)))
    faults, clutter = _faults_and_clutter(text)
    attached.texts += filter(None, [faults, clutter])
    attached.clutter += filter(None, [clutter])
    is_read = bool(text) and not found.partly
    note = fill(lines.picture_partly_read if text else lines.picture_not_read, name=attachment.name)
    if not is_read:
        output.notes.append(note)

    def withdraw_note() -> None:
        if note in output.notes:
            output.notes.remove(note)

    # A secret cannot be masked in the picture itself.
    if found.jpeg and not kinds:
        attached.pictures.append(
            PicturePart(
                jpeg=found.jpeg,
                width=found.width,
                height=found.height,
                is_read=is_read,
                on_seen=withdraw_note,
            )
        )


async def _look(turn: Turn, platform: Platform, picture: Attachment, *, for_model: bool) -> Screenshot | None:
    if picture.size > PICTURE_BYTES:
        return None
    try:
        return await turn.core.picture_queue.look(
            turn.member.id,
            lambda: platform.download(picture, PICTURE_BYTES),
            for_model=for_model,
            turns=turn.settings.limits.concurrent_turns,
        )
    except (PlatformError, Unreadable) as error:
        log.warning("Could not read a picture: %s", error)
        return None


async def _masked(turn: Turn, text: str) -> tuple[str, tuple[str, ...]]:
    # Masked first: cutting could part a secret from the lines that give it away.
    masked = await asyncio.to_thread(
        mask, text, contacts=turn.settings.safety.mask_contacts, story=turn.speaker.safety == "fiction"
    )
    if len(masked.text) > _WHOLE_CHARACTERS:
        return await asyncio.to_thread(condensed, masked.text, _CONDENSED_CHARACTERS), masked.kinds
    return masked.text, masked.kinds


async def _text_of(platform: Platform, attachment: Attachment) -> str | None:
    named_as_text = attachment.name.rpartition(".")[2].lower() in _TEXT_SUFFIXES
    if attachment.size > ATTACHMENT_BYTES or not (
        named_as_text or attachment.media_type.startswith(_TEXT_TYPES)
    ):
        return None
    try:
        return decode(await platform.download(attachment, ATTACHMENT_BYTES))
    except (PlatformError, NotText) as error:
        log.warning("Could not read an attachment. %s", error)
        return None
