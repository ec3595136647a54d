"""A cross-encoder, which reads a question and a text together."""

from collections.abc import Sequence

from bots.encoders.embedder import EncoderError
from bots.encoders.files import ModelFiles
from bots.encoders.network import Network, side_by_side

_MAX_TOKENS = 288


class Reranker:
    """Judges how well each passage answers a question."""

    def __init__(self, files: ModelFiles) -> None:
        self._network = Network(files, max_tokens=_MAX_TOKENS)
        if self._network.run("question", "answer").ndim != 1:
            raise EncoderError("it is not a cross-encoder")

    def knows(self, word: str) -> bool:
        return self._network.knows(word)

    async def score(self, question: str, texts: Sequence[str]) -> list[float]:
        """Log-odds that each text answers the question."""
        return await side_by_side(lambda text: float(self._network.run(question, text)[-1]), texts)
