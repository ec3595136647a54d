import pytest

from bots.model.catalog import Models
from bots.model.errors import ContextOverflow, EmptyReply, ModelError, Rejected
from tests.bots.model.asking import ask, streamed
from tests.fakes.model import PNG, Fail, FakeModel, Outage, Raw, Say


@pytest.fixture
async def spare():
    async with FakeModel() as server:
        yield server


@pytest.fixture
async def model(fake, spare):
    named = {"spare": spare.settings(name="small", context_tokens=1024)}
    async with Models(fake.settings(backup="spare"), named) as models:
        yield models.get(None)


def test_the_default_is_the_first_model_that_is_nobodys_backup(fake):
    models = Models(None, {"b": fake.settings(name="b"), "a": fake.settings(name="a", backup="b")})
    assert (models.get(None).name, models.get("b").name, models.get("c")) == ("a", "b", None)
    assert Models(None, {}).get(None) is None


@pytest.mark.parametrize("step", [Outage(), Fail(401), "", " \n", Raw(b""), Say("<think>hm", cut=True)])
async def test_the_backup_takes_over(fake, spare, model, step):
    fake.script(step)
    spare.script("25 days")
    shown, reply = await streamed(model)
    assert (shown, reply.model) == ("25 days", "small")


async def test_a_smaller_backup_limits_prompts_only_while_it_answers(fake, spare, model):
    fake.script("", "Back.")
    spare.script("Here.")
    await model.complete(ask())
    assert model.context_tokens == 1024
    await model.complete(ask())
    assert model.context_tokens == 4096


async def test_the_backup_does_not_repeat_a_reply_that_has_begun(fake, model):
    fake.script(Say("So far", cut=True))
    assert (await streamed(model))[1].cut


async def test_an_overflow_goes_to_the_caller(fake, model):
    fake.context_tokens = 300
    with pytest.raises(ContextOverflow):
        await model.complete(ask("word " * 500))
    assert model.context_tokens == 300


async def test_backups_in_a_ring_are_each_asked_once(fake):
    fake.script("", Fail(401))
    named = {"a": fake.settings(name="a", backup="b"), "b": fake.settings(name="b", backup="a")}
    async with Models(None, named) as models:
        with pytest.raises(EmptyReply):
            await models.get(None).complete(ask())
    assert [body["model"] for body in fake.requests] == ["a", "b"]


async def draw(fake, **settings):
    async with Models(fake.settings(**{"image_model": "painter"} | settings), {}) as models:
        return await models.draw(None, "a cat")


@pytest.mark.parametrize("refuses", [(), ("response_format",)])
async def test_an_image_comes_inline(fake, refuses):
    fake.refuses = refuses
    assert await draw(fake) == PNG
    assert fake.image_requests[-1].items() >= {"model": "painter", "prompt": "a cat"}.items()


async def test_an_image_link_is_followed_on_the_servers_own_origin_only(fake, spare):
    fake.image_reply = Raw({"data": [{"url": f"{fake.origin}/image.png"}]})
    assert await draw(fake) == PNG
    fake.image_reply = Raw({"data": [{"url": f"{spare.origin}/image.png"}]})
    with pytest.raises(ModelError, match="another host"):
        await draw(fake)


@pytest.mark.parametrize("data", [[], [{}], [{"b64_json": "a"}]])
async def test_a_missing_image_is_an_error(fake, data):
    fake.image_reply = Raw({"data": data})
    with pytest.raises(EmptyReply):
        await draw(fake)


async def test_drawing_needs_its_setting(fake):
    with pytest.raises(Rejected, match="`image_model`"):
        await draw(fake, image_model=None)
