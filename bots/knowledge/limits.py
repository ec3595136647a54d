"""Who is asking, and who may see a passage."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reader:
    """Who asks and where, which decides what they may see."""

    workspace: str
    channel: str = ""
    channel_names: tuple[str, ...] = ()
    """A channel that was renamed may be known by several."""
    roles: tuple[str, ...] = ()
    reads: frozenset[str] | None = None
    """The channels, by `channel_key`, that all who will see the reply can read. None: just its own."""

    def can_read(self, key: str) -> bool:
        return key == channel_key(self.workspace, self.channel) if self.reads is None else key in self.reads


def channel_key(workspace: str, channel: str) -> str:
    return f"{workspace}/{channel}"


@dataclass(frozen=True)
class Limits:
    """Each inner tuple comes from one source, and needs one match."""

    roles: tuple[tuple[str, ...], ...] = ()
    channels: tuple[tuple[str, ...], ...] = ()
    """By id or "#name"."""
    readers_of: tuple[str, ...] = ()
    """Channels by `channel_key`. All who see the text must be able to read each of them."""

    def allows(self, reader: Reader) -> bool:
        if not all(map(reader.can_read, self.readers_of)):
            return False
        return all(any(role in reader.roles for role in roles) for roles in self.roles) and all(
            any(_is_in(reader, channel) for channel in channels) for channels in self.channels
        )

    def __or__(self, other: "Limits") -> "Limits":
        if not other:
            return self
        return Limits(
            roles=tuple(dict.fromkeys(self.roles + other.roles)),
            channels=tuple(dict.fromkeys(self.channels + other.channels)),
            readers_of=tuple(dict.fromkeys(self.readers_of + other.readers_of)),
        )

    def __bool__(self) -> bool:
        return bool(self.roles or self.channels or self.readers_of)


def _is_in(reader: Reader, channel: str) -> bool:
    if not channel.startswith("#"):
        return channel == reader.channel
    return any(channel[1:].casefold() == name.removeprefix("#").casefold() for name in reader.channel_names)
