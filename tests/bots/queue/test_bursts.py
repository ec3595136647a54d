import asyncio

from bots.queue.runner import BUSY_TURNS
from tests.fakes.model import FakeModel, Say
from tests.harness import companion


async def test_a_burst_is_answered_whole_and_a_later_question_is_streamed_again(start_bot):
    count, all_asked = BUSY_TURNS + 10, asyncio.Event()

    def answer(_body):
        if len(model.requests) == count:
            all_asked.set()
        return Say(all_asked, "Here you are.")

    async with FakeModel(answer=answer) as model:
        bot = await start_bot(companion(model))
        for number in range(count):
            await bot.receiver.receive(bot.message("Tell me a story", by=f"member{number}"))
        await bot.settled()
        assert [post.text for post in bot.platform.posts] == ["Here you are."] * count
        assert sum(bool(request.get("stream")) for request in model.requests) <= BUSY_TURNS
        await bot.ask("Tell me another story")
        assert model.requests[-1]["stream"]
