import ast
import asyncio
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import BaseModel, field_validator

import walkon
from tests.fakes.model import Call, Fail, last_text
from tests.harness import write_folder
from tests.tooling import PAY, TRAINS, folder
from walkon.folder.scaffold import cast_path

pytestmark = pytest.mark.usefixtures("shortcuts")

MANUAL = Path(__file__).parents[2] / "docs" / "api.md"


class Stop(BaseModel):
    name: str

    @field_validator("name")
    @classmethod
    def _capitalised(cls, name):
        assert name.istitle()
        return name


class Route(BaseModel):
    end: Stop


@pytest.fixture
def load(tmp_path, model):
    def load(desk=None, retry=None, **more):
        return walkon.load(write_folder(tmp_path, folder(model, desk=desk or {}, **more)), retry=retry)

    return load


async def test_the_manuals_examples_run(tmp_path, model, monkeypatch, capsys):
    shutil.copytree(cast_path("demo"), tmp_path / "mybot")
    monkeypatch.chdir(tmp_path)
    oslo = '{"name": "Oslo", "founded": 1040}'
    model.script("The sea is wide.", '{"river": "Tagus"}', "8", oslo, f"[{oslo}, {oslo}]", '{"Peru": "Lima"}')
    model.script("red", "still red", '["red"]')
    script, *snippets = re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    names = {}
    await asyncio.to_thread(exec, script, names)
    for snippet in snippets:
        source = snippet.replace("http://localhost:11434/v1", model.url)
        await eval(compile(source, MANUAL.name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
    printed = capsys.readouterr().out
    assert "it answered knowledge/it/vpn.md\nhr ('Make " in printed
    assert "The sea is wide.\nanswered " in printed
    assert printed.endswith("{'river': 'Tagus'}\n8\nOslo 1040\nOslo\nOslo\nPeru Lima\n['red']\n")


def test_importing_it_and_the_help_stay_light():
    code = (
        "import sys, walkon; from walkon import Asker, tool; from walkon.cli.main import main\n"
        "main(['--help'], standalone_mode=False)\n"
        "assert not {'sklearn', 'numpy', 'sqlalchemy', 'httpx'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr == ""


def test_every_exported_name_exists_and_is_in_the_manual():
    for name in walkon.__all__:
        assert getattr(walkon, name).__name__ == name
        assert re.search(rf"`(walkon\.)?{name}`", MANUAL.read_text("utf-8"))
    assert not hasattr(walkon, "Turn")


async def test_a_named_chat_outlives_the_run_and_another_does_not(load, model, tmp_path):
    model.answer = lambda body: "Noted."
    async with load({"specialists": ["scout"]}, scout={}) as bot:
        await bot.chat(conversation="trip").say("I am going to Narvik")
        other = bot.chat()
        await other.say("I am going to Quillhaven")
        await other.ask_specialist("scout", "Where is it?", inherit="conversation")
        assert "Quillhaven" in model.prompt() and "Narvik" not in model.prompt()
    async with load() as bot:
        await bot.chat(conversation="trip").say("Where am I going?")
    assert "Narvik" in model.prompt()
    assert all(b"Quillhaven" not in file.read_bytes() for file in tmp_path.glob(".walkon/walkon.db*"))


async def test_a_tools_confirmation_can_be_pressed_once(load, model):
    code = "import walkon\n@walkon.tool(confirm=True)\ndef book(): return 'Seat 12'"
    model.script(Call("book"), "Please confirm.", "You have seat 12.")
    async with load({"tools": ["book"]}, files={"personas/desk/tools.py": code}) as bot:
        chat = bot.chat()
        assert (await chat.say("Please book me a seat")).buttons == ("Confirm", "Cancel")
        assert (await chat.press("Confirm")).text == "You have seat 12."
        assert "Seat 12" in model.prompt()
        with pytest.raises(ValueError, match="no button"):
            await chat.press("Confirm")


async def test_with_no_model_a_specialist_quotes_within_the_users_roles_and_json_fails(load):
    scout = {"knowledge": [{"path": "docs", "roles": ["R1"]}]}
    async with load(scout=scout, files={"docs/pay.md": PAY}, settings={"model": None}) as bot:
        question = "Where does the senior salary band start?"
        allowed = await bot.chat(roles=["R1"]).ask_specialist("scout", question)
        assert "91,000" in allowed.text and allowed.private
        assert (await bot.chat().ask_specialist("scout", question)).outcome == "unknown"
        with pytest.raises(walkon.ModelError, match="needs a model"):
            await bot.chat().json("List the bands")


async def test_a_persona_file_is_loaded_with_its_folder_or_alone(tmp_path, model):
    write_folder(tmp_path, folder(model, desk={}, scout={}))
    async with walkon.load(tmp_path / "personas/scout/persona.yaml") as bot:
        model.script("Scouting.")
        assert (await bot.chat().say("What are you up to today?")).persona == "scout"
    alone = write_folder(tmp_path / "alone", {"guide.yml": {"knowledge": "docs"}, "docs/trains.md": TRAINS})
    async with walkon.load(alone / "guide.yml") as bot:
        reply = await bot.chat().say("Which platform does the night train to Narvik leave from?")
    assert "platform nine" in reply.text and not (alone / ".walkon").exists()


async def test_wrong_arguments_are_named(load, tmp_path):
    async with load() as bot:
        with pytest.raises(ValueError, match="desk"):
            bot.chat("dsek")
        with pytest.raises(ValueError, match="empty"):
            await bot.chat().say(" ")
        with pytest.raises(ValueError, match="conversation"):
            await bot.chat().ask_specialist("desk", "Hello", conversation="a/b")
        with pytest.raises(ValueError, match="JSON Schema"):
            await bot.chat().json("Name a stop", schema={"type": "text"})
        with pytest.raises(walkon.ModelError, match="does not fit"):
            await bot.chat().json("word " * 9000)
    with pytest.raises(ValueError, match="base_url"):
        await walkon.load(tmp_path, model={"name": "x", "baseurl": "http://localhost"}).__aenter__()
    with pytest.raises(walkon.InvalidFiles, match="cannot be read"):
        await walkon.load(tmp_path / "missing.yaml").__aenter__()


async def test_json_is_checked_on_a_server_without_json_schema(load, model):
    model.refuses = ("response_format",)
    model.script('{"end": 3}', 'Sure!\n```json\n{"end": {"name": "Narvik"}}\n```')
    model.script('[{"end": {"name": "Oslo"}}]', '{"north": {"end": {"name": "Narvik"}}}')
    async with load({"knowledge": "docs"}, files={"docs/trains.md": TRAINS}) as bot:
        chat = bot.chat()
        assert (await chat.json("Where does the night train go?", schema=Route)).end.name == "Narvik"
        assert "platform nine" in model.prompt()
        assert [each.end.name async for each in chat.iter_list("All routes", schema=Route)] == ["Oslo"]
        assert [key async for key, _ in chat.iter_dict("Routes by way", schema=Route)] == ["north"]
        assert last_text(model.requests[-1]).startswith("Routes by way")


async def test_the_hook_decides_on_each_retry(load, model):
    asked = []

    async def retry(error, attempt):
        asked.append((isinstance(error, walkon.BadJson), attempt))
        return attempt < 2

    model.script(Fail(400), "It is blue.", Fail(400), Fail(400), '{"name": "oslo"}', '{"name": "oslo"}')
    async with load(retry=retry) as bot:
        chat = bot.chat()
        assert (await chat.say("What colour is the sky?")).text == "It is blue."
        assert (await chat.say("What colour is the grass?")).outcome == "fallback"
        with pytest.raises(walkon.BadJson):
            await chat.json("Name a stop", schema=Stop)
    assert asked == [(False, 1), (False, 1), (False, 2), (True, 1), (True, 2)]


async def test_a_guest_that_is_made_primary_stays_so(tmp_path):
    shutil.copytree(cast_path("demo"), tmp_path / "mybot")
    async with walkon.load(tmp_path / "mybot") as bot:
        chat = bot.chat("it", conversation="first-day")
        reply = await chat.say("How many days of annual leave do I get?")
        await chat.press(reply.buttons[0])
        for each in (chat, bot.chat(conversation="first-day")):
            reply = await each.say("When is pay day?")
            assert (reply.persona, reply.buttons) == ("hr", ())
        assert (await bot.chat().say("hello")).persona == "desk"
