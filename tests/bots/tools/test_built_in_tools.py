from bots.turn.agent.toolbox import MOST_CALLS
from tests.fakes.model import PNG, Call, Fail, Gate, Say
from tests.harness import member
from tests.tooling import PAY, TRAINS, crash_and_resume, folder, results

LIBRARY = {"open/trains.md": TRAINS, "limited/pay.md": PAY}
SEARCHER = {"tools": ["search"], "knowledge": ["open", {"path": "limited", "roles": ["R1"]}]}
DRAW = Call("image", prompt="A lighthouse at dusk")


async def test_what_a_search_finds_is_sent_once_and_can_be_cited(start_bot, model):
    bot = await start_bot(folder(model, files=LIBRARY, desk=SEARCHER))
    model.script(Say(*(Call("search", query="night train Narvik") for _ in "12")), "Platform nine [1].")
    post = await bot.ask("How do I get up north while asleep?")
    assert "platform nine" not in model.prompt(0)
    assert model.prompt().count("platform nine") == 1
    assert [source.document for source in post.sources] == ["open/trains.md"]


async def test_a_search_keeps_to_the_askers_roles(start_bot, model):
    bot = await start_bot(folder(model, files=LIBRARY, desk=SEARCHER))
    search = Call("search", query="senior salary band")
    model.script(search, "It is about 80,000 crowns, I believe.")
    post = await bot.ask("What would I earn after a promotion?")
    assert "91,000" not in model.prompt() and "80,000" not in post.text
    model.script(search, "91,000 crowns [1].")
    posts = await bot.say("What would I earn after a promotion?", by=member("bob", roles=("R1",)))
    assert [post.place.is_direct for post in posts if "91,000" in post.text] == [True]


async def test_pictures_are_attached_two_at_most(start_bot, model):
    bot = await start_bot(folder(model, artist={"tools": ["image"]}))
    model.script(Say(*(Call("image", prompt=f"{count} lighthouses") for count in "123")), "Here you are.")
    post = await bot.ask("Please draw some lighthouses")
    assert [(file.name, file.content) for file in post.files] == [("image-1.png", PNG), ("image-2.png", PNG)]
    assert results(model)[2].startswith("Error:")


async def test_a_picture_counts_against_the_budget(start_bot, model):
    budgets = {"budgets": {"tokens_per_user_per_day": 2000}}
    bot = await start_bot(
        folder(model, settings=budgets, artist={"tools": ["image"], "options": {"max_tokens": 50}})
    )
    model.script(Say(DRAW, Call("image", prompt="A harbour at dawn")), "Here is one.")
    await bot.ask("Please draw two pictures")
    assert len(model.image_requests) == 1
    assert "tokens_per_user_per_day" in results(model)[1]


async def test_a_picture_that_fails_or_is_off_limits_is_an_error_for_the_model(start_bot, model):
    bot = await start_bot(folder(model, artist={"tools": ["image"], "off_limits": ["medication"]}))
    model.image_reply = Fail(400, "The brush is dry.")
    model.script(Say(DRAW, Call("image", prompt="A poster about medication")), "I could not.")
    assert (await bot.ask("Please draw a lighthouse")).files == ()
    assert [result[:6] for result in results(model)] == ["Error:"] * 2
    assert len(model.image_requests) == 1


async def test_a_picture_survives_a_crash_without_being_drawn_again(start_bot, model):
    bot, gate = await start_bot(folder(model, artist={"tools": ["image"]})), Gate()
    model.script(DRAW, Say(gate), DRAW, "Here you are.")
    [post] = await crash_and_resume(bot, "Please draw a lighthouse", gate.reached.wait)
    assert (post.files[0].content, len(model.image_requests)) == (PNG, 1)


async def test_the_calls_of_a_turn_are_bounded(start_bot, model):
    settings = {"model": {"base_url": model.url, "name": "fake", "context_tokens": 32000}}
    bot = await start_bot(folder(model, settings=settings, clerk={"tools": ["items"]}))
    model.script(Say(*(Call("listItems") for _ in range(MOST_CALLS + 1))), "You have none.")
    await bot.ask("Which items do I have?")
    assert [result.startswith("Error:") for result in results(model)] == [False] * MOST_CALLS + [True]
