"""A guest walks on, does the job and leaves, on the bundled memoir cast."""

import pytest

from storage import items
from tests.drivers.fixtures import everywhere
from tests.fakes.model import Gate, Say, prompt_text
from tests.stories import memoir
from tests.stories.memoir import ASK_THROUGH_CALL_AVATAR, ASK_THROUGH_THE_ROUTER, CHOOSE, GO_ON, TELL, play
from walkon.folder.loading import load_folder
from walkon.folder.scaffold import cast_path

AVATAR = load_folder(cast_path("memoir")).cast["resume"].avatar
PRIMARY, BACK = "Make Resume Builder primary", "Back to Biographer"


async def start(bot, chat, **settings):
    await bot.start({}, template="memoir", **settings)
    await memoir.give_a_resume(bot, chat)


async def until_the_guest_asks(bot, chat):
    await start(bot, chat)
    saved = (await play(bot, chat, TELL)).one
    return (await play(bot, chat, ASK_THROUGH_THE_ROUTER, saved.where)).one


async def contents(bot, chat):
    async with bot.database() as database, database.read() as connection:
        return {
            item.kind: item.content for item in await items.of(connection, chat.workspace.id, chat.ana.id)
        }


def system(request):
    return request["messages"][0]["content"]


def active_item(request):
    return prompt_text(request).partition("active item, as data:\n")[2].partition("\n")[0]


@everywhere
@pytest.mark.parametrize(
    "ask", [ASK_THROUGH_THE_ROUTER, ASK_THROUGH_CALL_AVATAR], ids=["router", "callAvatar"]
)
async def test_the_five_steps(bot, chat, model, ask):
    await start(bot, chat, search={"reranker": "off"})

    saved = (await play(bot, chat, TELL)).one
    thread = saved.where
    assert saved.speaker == "Biographer"
    assert (await contents(bot, chat))["memory"] == memoir.MEMORY

    *host, guest = await play(bot, chat, ask, thread)
    briefed = model.requests[-1]
    assert (guest.speaker, guest.own_name, guest.where) == ("Resume Builder", True, thread)
    assert AVATAR
    assert guest.avatar == AVATAR or chat.name == "terminal"
    assert "skills only, or education too?" in guest.text
    assert guest.buttons == (PRIMARY, BACK)
    assert system(briefed).startswith("You are the Resume Builder.")
    assert memoir.MEMORY in active_item(briefed)
    if ask is ASK_THROUGH_CALL_AVATAR:
        assert [(post.speaker, post.text) for post in host] == [
            ("Biographer", "That belongs on your resume.")
        ]
        told = ("Add SQL to the skills", "not the Biographer's job", "They learned SQL at a night class")
    else:
        assert host == []
        told = (f'"request": "{ask.says}"', "Resume Builder's job", '"context": "')
    assert all(text in prompt_text(briefed) for text in told)

    done = (await play(bot, chat, CHOOSE, thread)).one
    assert done.speaker == "Resume Builder"
    assert "Biographer is back." in done.small_print
    assert await contents(bot, chat) == {"memory": memoir.MEMORY, "resume": f"{memoir.RESUME}\n- SQL"}
    assert chat.name == "terminal" or chat.again(guest).buttons == (PRIMARY, BACK)

    back = (await play(bot, chat, GO_ON, thread)).one
    resumed = model.requests[-len(GO_ON.replies)]
    assert back.speaker == "Biographer"
    assert system(resumed).startswith("You are the Biographer.")
    assert memoir.MEMORY in active_item(resumed)
    assert TELL.replies[-1] in prompt_text(resumed)
    assert "biscuits" in (await contents(bot, chat))["memory"]
    if chat.name != "terminal":  # What a terminal has printed stays.
        after = chat.again(guest)
        assert (after.speaker, after.text, after.buttons) == (guest.speaker, guest.text, ())


async def test_the_hosts_streamed_line_stays_its_own_when_the_guest_walks_on(bot, chat, model):
    await start(bot, chat)
    thread = (await play(bot, chat, TELL)).one.where
    calling, question = ASK_THROUGH_CALL_AVATAR.replies
    model.script(Say("That is for your resume. One", gate := Gate(), " moment.", *calling.calls), question)

    chat.send(ASK_THROUGH_CALL_AVATAR.says, thread)
    await chat.until_shown("for your resume")
    gate.open()
    await chat.settled()

    assert [(post.speaker, post.own_name, post.text) for post in chat.posts[1:]] == [
        ("Biographer", True, "That is for your resume. One moment."),
        ("Resume Builder", True, question),
    ]


@everywhere
async def test_make_primary_keeps_the_guest_for_that_conversation(bot, chat, model):
    guest = await until_the_guest_asks(bot, chat)

    taken = (await chat.click(guest, PRIMARY)).one
    assert taken.speaker == "Resume Builder"
    assert "now primary" in taken.small_print

    done = (await play(bot, chat, CHOOSE, guest.where)).one
    assert (done.speaker, "is back" in done.small_print) == ("Resume Builder", False)
    model.script("You're welcome.")
    assert (await chat.say("Thanks!", guest.where)).one.speaker == "Resume Builder"

    if chat.name != "terminal":
        assert chat.again(guest).buttons == ()
        model.script("Hello.")
        assert (await chat.ask("Hello!")).one.speaker == "Biographer"


@everywhere
async def test_the_way_back_leads_to_the_host(bot, chat):
    guest = await until_the_guest_asks(bot, chat)

    assert (await chat.click(guest, BACK)).one.speaker == "Biographer"
    assert (await play(bot, chat, GO_ON, guest.where)).one.speaker == "Biographer"


async def test_only_the_asker_or_an_admin_makes_the_guest_primary(bot, chat):
    ben = chat.add_member("Ben")
    guest = await until_the_guest_asks(bot, chat)

    for label in (PRIMARY, BACK):
        refusal = (await chat.click(guest, label, by=ben)).one
        assert (refusal.text, refusal.only_for) == ("That button is for the person who asked.", ben)
    assert chat.again(guest).buttons == (PRIMARY, BACK)

    assert "now primary" in (await chat.click(guest, PRIMARY, by=chat.admin)).one.small_print
    assert bot.stored_rows()["channels"] == []


async def test_the_guests_buttons_work_after_a_restart(bot, chat):
    guest = await until_the_guest_asks(bot, chat)

    await bot.restart()

    assert "now primary" in (await chat.click(guest, PRIMARY)).one.small_print
    assert chat.again(guest).buttons == ()


@everywhere
async def test_a_cameo_goes_on_after_a_restart(bot, chat, model):
    guest = await until_the_guest_asks(bot, chat)

    await bot.restart()

    done = (await play(bot, chat, CHOOSE, guest.where)).one
    assert (done.speaker, "Biographer is back." in done.small_print) == ("Resume Builder", True)
    assert (await play(bot, chat, GO_ON, guest.where)).one.speaker == "Biographer"
    assert memoir.MEMORY in active_item(model.requests[-len(GO_ON.replies)])
