"""What a model gets to read, what becomes of its reply, and what members get when nothing is sure."""

from unittest.mock import Mock

import pytest

from bots.knowledge.reading.read import read_document
from bots.model.tokens import estimate_tokens
from bots.turn.stages import other_passages
from tests.fakes.model import Call, Say
from tests.harness import LEAVE_PAGE, helpdesk, member

NEAR = "Which company built the VPN client, and in what year?"
AGE_PAGE = (
    "# Joining\n\nMembers must be 13 or older. Run `club join --name NAME` to join. Dues are $5 a month."
)


def many_pages(count):
    aside = "Requests are handled in the order in which they arrive, and most take a working day. " * 4
    return {
        f"knowledge/desk{n}.md": f"# Desk {n}\n\nThe VPN desk {n} hands out tokens. {aside}"
        for n in range(count)
    }


async def test_what_is_only_near_the_subject_is_suggested_but_not_cited(start_bot):
    bot = await start_bot(helpdesk())
    post = await bot.ask(NEAR)
    assert post.text.startswith(
        "I don't know for sure, but these may help:\n\n**VPN › Setting up the VPN**\n> Install"
    )
    assert post.sources == ()
    [passage], _ = await bot.click(post, "Show passage")
    assert "The client starts by itself" in passage.text


async def test_an_unrelated_message_gets_no_suggestions(start_bot):
    post = await (await start_bot(helpdesk())).ask("best pizza dough?")
    assert post.text == "I don't know. I couldn't find that in my documents."
    assert post.buttons == ()


async def test_suggestions_follow_the_personas_own_words_and_link_where_they_can(start_bot):
    source = {"path": "knowledge", "url": "https://example.com/d/"}
    bot = await start_bot(helpdesk(persona={"knowledge": [source], "fallback": {"default": "Try #it."}}))
    post = await bot.ask(NEAR)
    assert post.text.startswith(
        "Try #it.\n\nThese may help:\n\n**[VPN › Setting up the VPN](https://example.com/d/vpn.md"
    )
    assert "Show passage" not in post.labels


async def test_a_limited_section_does_not_fill_up_the_suggestions(start_bot):
    sources = ["knowledge", {"path": "secret", "roles": ["admins"]}]
    bot = await start_bot(
        helpdesk(persona={"knowledge": sources}) | {"secret/a.md": "# Keys\n\nThe VPN key is kept here."}
    )
    post = await bot.ask(NEAR, by=member("meg", roles=("admins",)))
    assert "these may help" in post.text
    assert "Keys" not in post.text


@pytest.mark.parametrize(("listen", "posts"), [({"on_unknown": "quiet"}, 0), ({"on_unknown": "offer"}, 1)])
async def test_an_overheard_question_gets_suggestions_unless_the_channel_is_quiet(start_bot, listen, posts):
    bot = await start_bot(helpdesk(channels={"#general": {"listen": "all", **listen}}))
    said = await bot.say(NEAR, mention=False)
    assert ["these may help" in post.text for post in said] == [True] * posts


@pytest.mark.parametrize(("tokens", "fewest"), [(500, 2), (4000, 15)])
async def test_passages_fill_their_budget_and_no_more(start_bot, model, tokens, fewest):
    files = helpdesk(model) | many_pages(50)
    files["walkon.yaml"]["search"] = files["walkon.yaml"]["search"] | {"passage_tokens": tokens}
    files["walkon.yaml"]["model"]["context_tokens"] = 16000
    bot = await start_bot(files)
    model.script("At any desk [1].")
    await bot.ask("my VPN token broke on the train, who hands out new ones")
    passages = model.prompt()[model.prompt().index("<passage number") : model.prompt().rindex("</passage>")]
    assert passages.count("<passage number") >= fewest
    assert estimate_tokens(passages) <= 1.1 * tokens


async def test_neighbours_are_joined_and_repeats_dropped(start_bot, model):
    long = "\n\n".join(
        f"Rule {n} of the VPN is that tunnels close at night, whoever opened them. " * 9 for n in (1, 2)
    )
    bot = await start_bot(
        helpdesk(model) | {f"knowledge/{name}.md": f"# Rules\n\n{long}" for name in ("a", "copy")}
    )
    model.script("At night [1].")
    await bot.ask("when do VPN tunnels close?")
    assert model.prompt().count('title="Rules"') == 1
    assert "Rule 1" in model.prompt()
    assert "Rule 2" in model.prompt()


@pytest.mark.parametrize(
    "searches", ["annual leave", '1. "annual leave"\n2. days off', '["annual leave", "days off"]']
)
async def test_a_model_that_finds_no_answer_may_restate_the_question(start_bot, model, searches):
    bot = await start_bot(helpdesk(model) | {"knowledge/leave.md": LEAVE_PAGE})
    model.script("NO_ANSWER", searches, "You get 20 days [1].")
    post = await bot.ask("no VPN on my vacation, how long can that be")
    assert post.text == "You get 20 days."
    assert [source.title for source in post.sources] == ["Leave › Annual leave"]


async def test_it_gets_one_chance_and_then_the_member_gets_suggestions(start_bot, model):
    bot = await start_bot(helpdesk(model) | {"knowledge/leave.md": LEAVE_PAGE})
    model.script("NO_ANSWER", "annual leave", "NO_ANSWER")
    assert "these may help" in (await bot.ask("no VPN on my vacation, how long can that be")).text


async def test_another_language_is_restated_before_anything_is_read(start_bot, model):
    bot = await start_bot(helpdesk(model) | {"knowledge/leave.md": LEAVE_PAGE})
    model.script("days of annual leave", "Du hast 20 Tage [1].")
    assert (await bot.ask("Wie lange dauert der Urlaub?")).text == "Du hast 20 Tage."
    assert "in English" in model.prompt(0)


@pytest.mark.parametrize(
    ("reply", "invented"),
    [
        ("Members must be 21 or older [1]. That is all.", "21"),
        ("Run `club join --force` [1]. That is all.", "--force"),
    ],
)
async def test_what_its_passages_lack_is_never_shown(start_bot, model, reply, invented):
    bot = await start_bot(helpdesk(model) | {"knowledge/joining.md": AGE_PAGE})
    model.script(Say(reply, 0.01, " Welcome."))
    post = await bot.ask("how old must members be to join?")
    assert invented not in str(post.versions)
    assert "13 or older" in post.text


@pytest.mark.parametrize("reply", ["Members must be 21 or older [1].", "Paris is lovely on the 21 of May."])
async def test_a_search_by_the_model_does_not_free_it_from_the_documents(start_bot, model, reply):
    bot = await start_bot(helpdesk(model, persona={"tools": ["search"]}) | {"knowledge/joining.md": AGE_PAGE})
    model.script(Call("search", query="members age to join"), reply)
    post = await bot.ask("how old must members be to join?")
    assert "21" not in str(post.versions)
    assert "13 or older" in post.text


async def test_with_open_grounding_it_is_posted_without_sources_and_with_a_warning(start_bot, model):
    bot = await start_bot(helpdesk(model, persona={"grounding": "open"}) | {"knowledge/joining.md": AGE_PAGE})
    model.script("Members must be 21 or older [1].")
    post = await bot.ask("how old must members be to join?")
    assert post.sources == ()
    assert post.notes == ("My documents do not have 21, so please check that.",)


async def test_a_sum_is_no_fault(start_bot, model):
    bot = await start_bot(helpdesk(model) | {"knowledge/joining.md": AGE_PAGE})
    model.script("Dues are $5 a month, so $60 a year [1].")
    post = await bot.ask("what are the dues for a year?")
    assert post.text == "Dues are $5 a month, so $60 a year."
    assert post.sources


@pytest.mark.parametrize("attached", [True, False])
async def test_a_long_log_counts_by_its_error_lines(start_bot, attached):
    noise = "".join(
        f"2026-01-05 10:{n % 60:02}:11 INFO worker {n} polled queue, idle\n"
        for n in range(9000 if attached else 300)
    )
    log = f"{noise}2026-01-05 11:00:00 ERROR tunnel failed with E4012, certificate expired\n{noise}"
    bot = await start_bot(helpdesk() | {"knowledge/leave.md": LEAVE_PAGE})
    post = await (
        bot.ask("what now?", files={"client.log": log.encode()}) if attached else bot.ask(f"what now?\n{log}")
    )
    assert "Error E4012" in post.text
    assert post.notes == ()


async def test_synonyms_find_the_documents_own_words(start_bot):
    page = "# Starting\n\nThe introductory period lasts 90 days."
    bot = await start_bot(
        helpdesk(persona={"synonyms": {"probation": "introductory period"}}) | {"knowledge/a.md": page}
    )
    assert (await bot.ask("how long is probation")).text == "The introductory period lasts 90 days."


@pytest.mark.parametrize("favoured", ["old", "new"])
async def test_priority_decides_between_passages_that_fit_alike(start_bot, favoured):
    sources = [{"path": name, "priority": "high" if name == favoured else "low"} for name in ("old", "new")]
    pages = {
        f"{name}/gym.md": f"# Gym\n\nThe gym opens at six, says the {name} plan." for name in ("old", "new")
    }
    bot = await start_bot(helpdesk(persona={"knowledge": sources}) | pages)
    assert (await bot.ask("when does the gym open?")).sources[0].document == f"{favoured}/gym.md"


async def test_the_demo_finds_bereavement_leave(start_bot):
    bot = await start_bot(template="demo")
    assert "ten paid days" in (await bot.ask("my grandmother died and I need a few days")).text


def test_a_table_among_the_other_passages_is_given_in_words():
    [passage] = read_document(
        "pay.md", b"# Overtime\n\n| Day | Rate |\n| --- | --- |\n| Saturday | 1.5x |\n\nOr 2*pay."
    )
    listed = other_passages.listed(Mock(url=lambda *_: None), "it", [passage])
    assert "Day: Saturday. Rate: 1.5x" in listed
    assert "*pay" in listed
