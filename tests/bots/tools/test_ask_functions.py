import json
import textwrap

import pytest

from bots.admin import errors, personas
from bots.admin.actor import Actor
from bots.tools.functions import problems
from personas.faults import InvalidFiles
from tests.fakes.model import Call, Fail, Gate, Say
from tests.harness import ADMIN, KEYWORDS_ONLY, VPN_PAGE, member, model_settings, write_folder
from tests.tooling import PAY, crash_and_resume, folder, from_the_manual, results
from walkon.folder.loading import load_folder

FILE = "personas/desk/tools.py"
HEAD = "import asyncio\nfrom walkon import Asker, Conversation, ModelError, tool\n"
ERROR, MEANING = "What does error E4012 mean?", "Error E4012 means that your VPN certificate has expired."
SALARY = "Where does the senior salary band start?"
BY_MODEL = "async def answer(c): return await c.complete(c.text, passages=await c.search())"
QUOTING = """
    @tool(cache=True)
    async def answer(c):
        found = await c.search()
        return found[0].text if found else None
"""


@pytest.fixture
def desk(start_bot, model):
    def start(code, *, settings=None, files=None, others=None, **persona):
        files = {
            FILE: HEAD + textwrap.dedent(code),
            "docs/vpn.md": VPN_PAGE,
            "pay/bands.md": PAY,
            **(files or {}),
        }
        cast = {"desk": {"ask": "answer", "knowledge": ["docs"], **persona}, **(others or {})}
        return start_bot(folder(model, files=files, settings=settings, **cast))

    return start


async def test_the_manuals_example_works_and_is_not_worked_out_twice(start_bot, model):
    settings = {"model": model_settings(model), "search": KEYWORDS_ONLY}
    bot = await start_bot(
        from_the_manual("workflows.md") | {"walkon.yaml": settings, "knowledge/vpn.md": VPN_PAGE}
    )
    model.script(f"Well. {MEANING}", MEANING)
    first = await bot.ask(ERROR)
    assert "<passage" in model.prompt(0)
    assert "Shorten the text" in model.prompt(1)
    await bot.restart()
    second = await bot.ask(ERROR, by="bob")
    for post in (first, second):
        assert post.text == f"{MEANING}\n\nService status: all is well"
        assert [source.title for source in post.sources] == ["VPN › Error E4012"]
    [why] = await bot.command("/walkon-admin why")
    assert "`draft` was not run" in why.text
    assert "by the function answer" in why.text


async def test_it_needs_no_model_and_gets_the_masked_conversation_and_the_asker(desk):
    code = """
        def answer(talk: Conversation, asker: Asker):
            return " / ".join([*(f"{each.role} {each.name}" for each in talk.history), asker.id, talk.text])
    """
    bot = await desk(code, settings={"model": None})
    first = await bot.ask("Is the office open today?")
    second = await bot.follow_up(first, "Does my key ghp_" + "a1B2" * 9 + " still work?")
    assert second.text == "user Ann / assistant Desk / ann / Does my key [masked] still work?"


async def test_a_plain_function_reaches_the_conversation_from_its_own_event_loop(desk):
    bot = await desk("def answer(c): return asyncio.run(c.search('E4012', limit=1))[0].title")
    assert (await bot.ask("Which page should I read first?")).text == "VPN › Error E4012"


@pytest.mark.parametrize(
    ("code", "logged"),
    [
        ("def answer(c): raise KeyError(c.text)", "raised KeyError at personas/desk/tools.py:3"),
        ("async def answer(c): raise SystemExit", "raised SystemExit"),
        (
            "@tool(timeout=0.05)\nasync def answer(c): await asyncio.Event().wait()",
            "no result in 0.05 seconds",
        ),
        ("def answer(c): return {'text': 'Hi'}", "must return text or None, not dict"),
        ("def answer(c): return 'plum ' * 9000", "32,000 characters at most"),
        ("async def answer(c):\n    while True: await c.search()", "A turn allows 24 searches"),
        ("async def answer(c): return await c.consult('desk', 'Hi')", "takes one of `specialists`"),
        ("import no_such_module\ndef answer(c): ...", "It cannot be loaded"),
    ],
)
async def test_when_it_fails_the_documents_are_quoted(desk, caplog, code, logged):
    bot = await desk(code)
    assert "certificate has expired" in (await bot.ask(ERROR)).text
    assert logged in caplog.text
    assert "E4012" not in caplog.text


async def test_with_no_answer_the_fallback_is_said(desk):
    bot = await desk("def answer(c): return None", knowledge=[], fallback={"default": "Ask at the counter."})
    assert (await bot.ask(ERROR)).text == "Ask at the counter."


async def test_rules_and_the_incoming_filter_come_first(desk):
    bot = await desk("def answer(c): return 'By code.'", deflect=[{"match": "parking", "reply": "By rule."}])
    assert (await bot.ask("Where is the parking?")).text == "By rule."
    assert (await bot.ask("I want to kill myself", by="bob")).text != "By code."


@pytest.mark.parametrize(
    ("written", "is_posted"),
    [
        ("The guide is at https://example.com/vpn.", True),
        ("The guide is at https://elsewhere.example/vpn.", False),
        ("Buy plums instead.", False),
    ],
)
async def test_the_outgoing_filter_applies_to_stored_replies_too(desk, model, written, is_posted):
    code = """
        @tool(cache=True)
        async def answer(c):
            return await c.complete(c.text, passages=await c.search()) + " See https://status.example/now"
    """
    bot = await desk(code, settings={"safety": {"banned": ["plums"]}})
    model.script(written)
    for asker in ("ann", "bob"):
        post = await bot.ask("How do I set up the VPN?", by=asker)
        assert (post.text == f"{written} See https://status.example/now") is is_posted


async def test_a_spent_budget_stops_its_model_calls(desk, model):
    bot = await desk(BY_MODEL, settings={"budgets": {"tokens_per_user_per_day": 10, "ceiling": True}})
    assert "certificate has expired" in (await bot.ask(ERROR)).text
    assert model.requests == []


async def test_what_it_makes_of_a_models_failure_is_not_stored(desk, model):
    code = """
        @tool(cache=True)
        async def answer(c):
            try:
                return await c.complete(c.text)
            except ModelError:
                return "Please try later."
    """
    bot = await desk(code)
    model.script(Fail(400), MEANING)
    assert (await bot.ask(ERROR)).text == "Please try later."
    assert (await bot.ask(ERROR, by="bob")).text == MEANING


async def test_a_stored_reply_keeps_the_limits_of_its_documents(desk):
    bot = await desk(QUOTING, knowledge=["docs", {"path": "pay", "roles": ["hr"]}])
    for asker in ("ann", "bob"):
        posts = await bot.say(SALARY, by=member(asker, roles=("hr",)))
        assert [post.place.is_direct for post in posts if "91,000" in post.text] == [True]
    assert "91,000" not in (await bot.ask(SALARY, by="cat")).text


async def test_a_stored_reply_ends_with_a_change_to_the_documents_or_their_limits(desk, model):
    bot = await desk(QUOTING, knowledge=["pay"])
    await bot.ask(SALARY)
    write_folder(bot.path, {"pay/bands.md": PAY.replace("91,000", "95,500")})
    await bot.core.reload()
    assert "95,500" in (await bot.ask(SALARY, by="bob")).text
    limited = {"ask": "answer", "knowledge": [{"path": "pay", "roles": ["hr"]}]}
    write_folder(bot.path, {"personas/desk/persona.yaml": limited})
    await bot.core.reload()
    posts = await bot.say(SALARY, by=member("cat", roles=("hr",)))
    assert [post.place.is_direct for post in posts if "95,500" in post.text] == [True]


async def test_what_a_specialist_drew_from_a_members_records_reaches_no_other_member(desk, model):
    bot = await desk(
        "@tool(cache=True)\nasync def answer(c): return await c.consult('clerk', c.text)",
        specialists=["clerk"],
        others={"clerk": {"hidden": True, "tools": ["me"]}},
        files={"personas/clerk/tools.py": HEAD + "def me(asker: Asker): return asker.id"},
    )
    model.script(Call("me"), "You are Ann.", Call("me"), "You are Bob.")
    await bot.ask("Which account is mine?")
    assert (await bot.ask("Which account is mine?", by="bob")).text == "You are Bob."


async def test_it_also_answers_for_a_specialist(start_bot, model):
    files = {"personas/clerk/tools.py": "def answer(c): return c.text.upper()"}
    clerk = {"hidden": True, "ask": "answer"}
    bot = await start_bot(folder(model, files=files, desk={"specialists": ["clerk"]}, clerk=clerk))
    model.script(Call("ask", agent="clerk", prompt="Any plums?"), "There you go.")
    await bot.ask("Could you ask about the plums?")
    assert results(model) == ["ANY PLUMS?"]


async def test_after_a_crash_the_steps_that_had_ended_are_not_repeated(desk, model):
    code = """
        @tool(cache=True)
        async def step(c: Conversation, prompt: str): return await c.complete(prompt)
        async def answer(c): return await step(c, "First") + " " + await step(c, "Second")
    """
    bot, gate = await desk(code), Gate()
    model.script("One.", Say(gate), "Two.")
    [post] = await crash_and_resume(bot, "Could you count to two?", gate.reached.wait)
    assert post.text == "One. Two."


async def test_it_cannot_be_set_or_removed_from_chat(desk):
    bot = await desk("def answer(c): return 'By code.'\ndef other(c): return 'By other code.'")
    actor = Actor(
        core=bot.core, workspace=await bot.core.directory.get("W1"), member=ADMIN, place=bot.place()
    )
    with pytest.raises(errors.InvalidPersona):
        await personas.save(actor, "desk", "ask: other")
    await personas.save(actor, "desk", "name: Dora")
    assert (await bot.ask(ERROR)).text == "By code."


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("def answer(): ...", "must take `conversation: Conversation`"),
        ("def answer(text: str): ...", "must take `conversation: Conversation`"),
        ("@tool(confirm=True)\ndef answer(c): ...", "Take out `confirm`"),
        ("@tool(cache=-1)\ndef answer(c): ...", "a number of seconds above 0"),
    ],
)
def test_a_function_that_cannot_write_replies_is_reported(tmp_path, code, said):
    files = {FILE: HEAD + code, "personas/desk/persona.yaml": {"ask": "answer"}}
    [problem] = problems(load_folder(write_folder(tmp_path, files)).cast)
    assert said in problem


def test_a_name_that_the_file_lacks_is_reported_without_running_it(tmp_path):
    files = {FILE: "def answer(c): ...", "personas/desk/persona.yaml": {"ask": "anwser"}}
    with pytest.raises(InvalidFiles, match="Did you mean `answer`"):
        load_folder(write_folder(tmp_path, files))


async def test_as_a_guest_it_gets_the_question_and_what_the_host_has_said(start_bot, model):
    code = "def answer(c): return ' / '.join([*(each.name for each in c.history), c.text])"
    files = {"personas/clerk/tools.py": code}
    bot = await start_bot(folder(model, files=files, desk={"handoff": ["clerk"]}, clerk={"ask": "answer"}))
    model.script("It opens at nine.")
    first = await bot.ask("When does the office open?")
    second = await bot.follow_up(first, "Clerk, are there any plums left?")
    assert second.persona == "clerk"
    assert second.text == "Ann / Desk / are there any plums left?"


async def test_in_a_scene_the_second_to_answer_sees_the_first_answer(start_bot, model):
    files = {
        "personas/desk/tools.py": "def answer(c): return 'Desk nods.'",
        "personas/clerk/tools.py": "def answer(c): return f'I heard: {c.history[-1].text}'",
    }
    scene = {"channels": {"C1": {"listen": "scene"}}, "limits": {"scene_pause_seconds": 0}}
    cast = {"desk": {"ask": "answer", "handoff": ["clerk"]}, "clerk": {"ask": "answer"}}
    bot = await start_bot(folder(model, files=files, settings=scene, **cast))
    posts = await bot.say("Desk and Clerk, where is the cellar?", mention=False)
    assert [post.text for post in posts] == ["Desk nods.", "I heard: Desk nods."]


async def test_in_strict_mode_each_reply_is_graded_even_a_stored_one(desk, model):
    bot = await desk("@tool(cache=True)\ndef answer(c): return 'By code.'", safety="strict")
    safe = json.dumps({"label": "safe", "topic": "related"})
    model.script(safe, json.dumps({"level": "SAFE"}), safe, json.dumps({"level": "UNSAFE"}), safe, Fail(401))
    passed, withheld, unchecked = [await bot.ask(ERROR, by=asker) for asker in ("ann", "bob", "cat")]
    assert passed.text == "By code."
    assert "By code" not in withheld.text
    assert "safety check isn't working" in unchecked.text
