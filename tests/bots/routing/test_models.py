import numpy as np

from bots.encoders.embedder import Embedder, EncoderError, unit_length
from bots.routing.router import Router
from personas.cast import Cast
from tests.bots.routing.casts import HR, IT, OFFICE, Member, persona


class Crowded:
    """Like models under which unrelated texts have a cosine of 0.8."""

    id = "crowded"

    def __init__(self, encoder):
        self._encoder = encoder

    async def encode(self, texts, *, as_queries):
        vectors = unit_length(await self._encoder.encode(texts, as_queries=as_queries))
        return np.pad(vectors, ((0, 0), (0, 1)), constant_values=2)


class Down:
    id = "down"

    async def encode(self, texts, *, as_queries):
        raise EncoderError("no answer")


async def test_the_bar_follows_the_embedding_model(routing_encoder, database):
    member = await Member.meets(Embedder(Crowded(routing_encoder), database), OFFICE, IT, HR)
    assert await member.says("maternity allowance?", to="office") == "hr"
    assert await member.says("best pizza dough?", to="office") == "nobody"


async def test_training_goes_on_when_the_embedder_is_down(database, caplog):
    router = await Router.train(Cast([IT, HR]), {}, Embedder(Down(), database))
    recovered = np.ones(4, np.float32) / 2
    assert router.route("when is payday?", recovered, speaker="it", candidates=["hr"]).personas == ("hr",)
    assert "n-grams alone" in caplog.text


async def test_a_message_without_a_vector_is_routed_on_its_words(embedder):
    router = await Router.train(Cast([IT, HR]), {}, embedder)
    assert router.route("when is payday?", None, speaker="it", candidates=["hr"]).personas == ("hr",)
    assert router.route("best pizza dough?", None, speaker="it", candidates=["hr"]).decision == "nobody"


async def test_scripts_that_the_model_cannot_read_are_routed_on_n_grams(embedder, caplog):
    russian = await Member.meets(
        embedder,
        persona("it", "я забыл пароль", "ноутбук не включается", "принтер не печатает"),
        persona("hr", "сколько дней отпуска", "когда будет зарплата", "как оформить больничный"),
    )
    assert await russian.says("как перенести отпуск?", to="it") == "hr"
    assert await russian.says("рецепт вкусного борща", to="it") == "nobody"
    assert "multilingual model" in caplog.text


async def test_text_without_spaces_is_routed(any_embedder):
    member = await Member.meets(
        any_embedder,
        persona("it", "我忘记密码了", "电脑无法开机", "打印机卡纸了"),
        persona("hr", "我有多少天年假", "什么时候发工资", "怎么请病假"),
    )
    assert await member.says("这个月的工资还没发", to="it") == "hr"


async def test_a_very_large_cast_keeps_every_persona():
    subjects = [first + second + "ware" for first in "bcdfgh" for second in "aeiouylrnw"]
    crowd = [persona(id, *(f"{id} request {n}" for n in range(60))) for id in subjects]
    member = await Member.meets(None, OFFICE, *crowd)
    assert [await member.says(f"a {id} request", to="office") for id in subjects] == subjects
    assert await member.says("I lost my badge", to=subjects[0]) == "office"
