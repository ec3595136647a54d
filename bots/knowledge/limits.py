"""Who is asking, and who may see a passage."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reader:
    """Who asks and where, which decides what they may see."""

    workspace: str
    channel: str = ""
    channel_name: str = ""
    roles: tuple[str, ...] = ()


@dataclass(frozen=True)
class Limits:
    """Each inner tuple comes from one source, and needs one match."""

    roles: tuple[tuple[str, ...], ...] = ()
    channels: tuple[tuple[str, ...], ...] = ()
    """By id or "#name"."""

    def allows(self, reader: Reader) -> bool:
        return all(any(role in reader.roles for role in roles) for roles in self.roles) and all(
            any(_is_in(reader, channel) for channel in channels) for channels in self.channels
        )

    def __or__(self, other: "Limits") -> "Limits":
        return Limits(
            roles=tuple(dict.fromkeys(self.roles + other.roles)),
            channels=tuple(dict.fromkeys(self.channels + other.channels)),
        )

    def __bool__(self) -> bool:
        return bool(self.roles or self.channels)


def _is_in(reader: Reader, channel: str) -> bool:
    if not channel.startswith("#"):
        return channel == reader.channel
    name = reader.channel_name.removeprefix("#")
    return bool(name) and channel[1:].casefold() == name.casefold()
