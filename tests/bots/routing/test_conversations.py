import pytest

from tests.bots.routing.casts import HR, IT, OFFICE, Member, persona

VPN = ["my vpn keeps dropping"]
CLASS = ["I took a night class last spring, where I learned SQL."]
RESUME = [*CLASS, "Add that skill to my resume."]


@pytest.fixture
async def member(any_embedder):
    return await Member.meets(any_embedder, OFFICE, IT, HR)


@pytest.fixture
async def writer(embedder):
    return await Member.meets(
        embedder,
        persona(
            "biographer",
            "I remember the summer we moved house",
            "let me tell you about my grandfather",
            "I once took a course and learned a lot",
            "save this memory",
        ),
        persona("resume", "update my resume", "put this job on my CV", "add Python to my skills"),
    )


async def test_follow_ups_stay(member):
    for text in ("Windows 11", "how long will that take?", "what about on my phone?", "I restarted twice"):
        assert await member.says(text, to="it", earlier=VPN) == "stay", text


async def test_a_clear_change_of_subject_moves(member):
    assert await member.says("and how many sick days do I get?", to="it", earlier=VPN) == "hr"
    assert await member.says("what about parental leave?", to="it", earlier=VPN) == "hr"
    assert await member.says("where can I park my car?", to="it", earlier=VPN, asked=True) == "office"


async def test_an_answer_stays_whatever_it_mentions(member):
    for text in ("yes", "since my parental leave ended", "in the meeting room"):
        assert await member.says(text, to="it", earlier=VPN, asked=True) == "stay", text


async def test_a_stray_question_is_nobodys_job_mid_conversation_too(member):
    assert await member.says("which planet has the biggest rings?", to="it", earlier=VPN) == "nobody"


async def test_a_greeting_does_not_make_the_next_message_a_follow_up(member):
    assert await member.says("best pizza dough?", to="it", earlier=["hi there"]) == "nobody"


async def test_a_follow_up_brings_back_the_guest_who_has_just_left(member):
    for text in ("does it cost anything?", "that didn't work"):
        assert await member.says(text, to="office", earlier=VPN, favoured="it") == "it", text
        assert await member.says(text, to="office", earlier=VPN) == "stay", text
        assert await member.says(text, to="office", earlier=VPN, favoured="it", candidates=[]) == "stay", text


async def test_the_guest_stays_away_when_the_member_has_moved_on(member):
    for text in ("thanks, that fixed it", "and where can I park?"):
        assert await member.says(text, to="office", earlier=VPN, favoured="it") == "stay", text


async def test_a_cameo_from_request_to_return(writer):
    assert await writer.says(RESUME[1], to="biographer", earlier=CLASS, asked=True) == "resume"
    assert await writer.says("just the skill", "resume", RESUME, asked=True, favoured="biographer") == "stay"
    after = [*RESUME, "just the skill"]
    assert (
        await writer.says("My teacher there was Mrs. Lee", "biographer", after, favoured="resume") == "stay"
    )


async def test_the_host_returns_with_its_subject_though_the_guest_has_asked_something(writer):
    text = "I remember the summer I met my grandfather"
    assert await writer.says(text, "resume", RESUME, asked=True, favoured="biographer") == "biographer"


async def test_a_life_story_stays_though_it_mentions_a_job(writer):
    text = "then I got a new job as an analyst"
    route = await writer.route(text, "biographer", CLASS)
    assert route.scores["resume"] > max(route.scores["biographer"], 1)
    assert route.decision == "stay"
    assert await writer.says("I think that job belongs on my resume", "biographer", CLASS) == "resume"


async def test_a_remark_stays_and_a_complaint_moves(embedder):
    member = await Member.meets(embedder, OFFICE, IT, HR)
    leave = ["how many vacation days do I get"]
    assert await member.says("I'll take my laptop with me", to="hr", earlier=leave) == "stay"
    for text in ("my laptop is broken", "I also have a new laptop", "I lost my laptop"):
        assert await member.says(text, to="hr", earlier=leave) == "it", text
