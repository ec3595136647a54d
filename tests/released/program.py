"""A program written for the first release, which uses all that it exported. tools.py has the other two."""

from pydantic import BaseModel

import walkon


class City(BaseModel):
    name: str


def _read(reply):
    assert isinstance(reply, walkon.Reply)
    assert all(isinstance(source, walkon.Source) for source in reply.sources)
    return {
        "text": str(reply),
        "persona": reply.persona,
        "outcome": reply.outcome,
        "sources": [[source.document, source.title, source.url] for source in reply.sources],
        "notes": list(reply.notes),
        "files": [[file.name, len(file.content)] for file in reply.files if isinstance(file, walkon.File)],
        "buttons": list(reply.buttons),
        "private": reply.private,
    }


async def _raised(work, *kinds):
    try:
        await work
    except Exception as error:
        return [kind.__name__ for kind in kinds if isinstance(error, kind)]


async def main(folder, model_url):
    seen, attempts = {}, []

    def retry(error, attempt):
        attempts.append(attempt)
        return attempt < 2

    async with walkon.load(folder, retry=retry) as bot:
        assert isinstance(bot, walkon.Bot)
        seen["personas"] = sorted(bot.personas)
        chat = bot.chat("it", conversation="first-day", user="ann", workspace="terminal")
        assert isinstance(chat, walkon.Chat)
        seen["answer"] = _read(await chat.say("What does error E4012 mean?"))
        seen["cameo"] = _read(await chat.say("How many days of annual leave do I get?"))
        seen["specialist"] = _read(
            await bot.chat().ask_specialist(
                "hr", "How many days of annual leave do I get?", conversation="leave", inherit="none"
            )
        )
        manager = bot.chat("hr", roles=["managers"])
        seen["limited"] = _read(await manager.say("Where does the salary band for engineers start?"))
        shop = bot.chat("shop", user="bob")
        offer = await shop.say("Please cancel order 17.")
        seen["offer"], seen["pressed"] = _read(offer), _read(await shop.press(offer.buttons[0]))
        seen["bad json"] = await _raised(shop.json("Count.", schema=City), walkon.BadJson, walkon.ModelError)
        seen["attempts"] = attempts
    seen["calls"] = (folder / "calls.txt").read_text()

    poet = folder.parent / "poet.yaml"
    poet.write_text("system: You answer in one line.")
    async with walkon.load(poet, model={"base_url": model_url, "name": "fake"}) as bot:
        chat = bot.chat()
        seen["json"] = await chat.json("Name a city.")
        seen["model"] = (await chat.json("Name a city.", schema=City)).name
        seen["list"] = [city.name async for city in chat.iter_list("Name two cities.", schema=City)]
        seen["dict"] = {key: value async for key, value in chat.iter_dict("Give the capital of Peru.")}

    poet.write_text("safety: sometimes")
    try:
        async with walkon.load(poet):
            pass
    except walkon.InvalidFiles as invalid:
        seen["faults"] = ["poet.yaml:1" in str(fault) for fault in invalid.faults]
    return seen
