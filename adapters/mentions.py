"""Reading the mentions and ids in what an admin typed."""

import re

from bots.chat.platform import Named


def ids_in(typed: str, *, people: str, channel: str, person_id: str) -> list[Named]:
    """`people` and `channel` match a mention, and capture its id. `person_id` matches a bare one."""
    found = []
    for mention, place, word in re.findall(rf"{people}|{channel}|([^\s,]+)", typed):
        if word.strip("@<!>") in ("everyone", "here", "channel"):
            found.append(Named(word, "everyone"))
        else:
            is_people = mention or re.fullmatch(person_id, word)
            found.append(Named(mention or place or word, "people" if is_people else "other"))
    return found
