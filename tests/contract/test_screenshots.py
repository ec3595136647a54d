from tests.contract.cast import start
from tests.fakes.pictures import MANUAL, screenshot


async def test_a_screenshot_of_an_error_gets_the_right_passage(bot, chat):
    await start(bot, MANUAL, persona="it", model=None)
    picture = screenshot(ink="#ccc", ground="#1e1e1e")

    answer = (await chat.ask("What do I do about this?", files={"image.png": picture})).one

    assert "Open UDP port 4500" in answer.text
    assert "image.png" not in answer.small_print
