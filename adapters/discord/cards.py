"""The words that a message shows besides its text: embeds, layouts, polls and forwarded messages."""

from collections.abc import Iterable, Iterator

import discord


def words_in(message: discord.Message) -> str:
    texts = [*_cards(message)]
    if message.poll:
        texts += [message.poll.question, *(answer.text for answer in message.poll.answers)]
    for forwarded in message.message_snapshots:
        texts += [forwarded.content, *_cards(forwarded)]
    return "\n".join(filter(None, texts))


def _cards(message: discord.Message | discord.MessageSnapshot) -> Iterator[str | None]:
    for embed in message.embeds:
        yield from (embed.author.name, embed.title, embed.description)
        for field in embed.fields:
            yield ": ".join(filter(None, (field.name, field.value)))
        yield embed.footer.text
    yield from _layout(message.components)


def _layout(components: Iterable[object]) -> Iterator[str]:
    for component in components:
        if isinstance(component, discord.TextDisplay):
            yield component.content
        yield from _layout(getattr(component, "children", ()))
