"""Counting model calls against the daily budgets. Each call reserves its share before it is made."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from bots.model.chat import ChatModel
from bots.model.errors import EmptyReply, ModelError
from bots.model.tokens import estimate_request, estimate_tokens
from bots.model.types import ChatReply, ChatRequest, Meter, reply_limit
from bots.model.wrapper import ModelWrapper
from bots.runtime.workspace import Workspace
from storage import counters
from storage.database import Database
from storage.tables import Connection

# Under a budget, a request that sets no limit of its own gets this one, or its share would be unknown.
_REPLY_TOKENS = 1024


class BudgetSpent(ModelError):
    """A call would go over a budget."""

    def __init__(self, budget: str, subject: str) -> None:
        super().__init__(f"The budget `{budget}` is spent.")
        self.budget = budget
        self.subject = subject


@dataclass
class Charge:
    """What a model call cost."""

    tokens: int = 0
    cost: float = 0.0

    def add(self, tokens: int, cost: float) -> None:
        self.tokens += tokens
        self.cost += cost


def today() -> str:
    return datetime.now(UTC).date().isoformat()


class Spend:
    """One turn's use of models."""

    def __init__(self, database: Database, workspace: Workspace, member: str) -> None:
        self.calls = 0
        self.total = Charge()
        self.written_tokens = 0
        """The part of the total that is replies."""
        self.spent: BudgetSpent | None = None
        """Set once a budget has refused a call."""
        self._database = database
        self._workspace = workspace.id
        self._member = member
        self._budgets: dict[str, float] = workspace.budgets.model_dump(exclude_none=True)
        self.day = today()
        self._unwritten: defaultdict[tuple[str, str], float] = defaultdict(float)

    @property
    def is_capped(self) -> bool:
        return bool(self._budgets)

    def metered(self, model: ChatModel, persona: str) -> ChatModel:
        return _Metered(model, self, persona)

    def count(self, persona: str, name: str) -> None:
        self._unwritten[f"persona:{persona}", name] += 1

    def count_wait(self, seconds: float) -> None:
        self._unwritten[counters.wait_key(seconds)] += 1

    async def save(self, connection: Connection) -> None:
        await counters.add(connection, self._workspace, self.day, self._unwritten)

    async def save_use(self, connection: Connection) -> None:
        """Tokens and cost alone, for a turn that the statistics leave out."""
        used = {key: amount for key, amount in self._unwritten.items() if key[1] in ("tokens", "cost")}
        await counters.add(connection, self._workspace, self.day, used)

    @asynccontextmanager
    async def call(self, persona: str, most: Charge) -> AsyncIterator[Charge]:
        """The caller fills in what the call really took, and may `extend` the most that it can take."""
        if self.is_capped:
            await self._reserve(persona, most)
        self.calls += 1
        used = Charge()
        try:
            yield used
        finally:
            self.total.tokens += used.tokens
            self.total.cost += used.cost
            if self.is_capped:
                # At once, so that the unused part is there for other turns.
                refund = Charge(used.tokens - most.tokens, used.cost - most.cost)
                # A stream may be broken off just as it has ended by itself.
                await asyncio.shield(self._refund(persona, refund))
            else:
                for key, amount in self._amounts(persona, used).items():
                    self._unwritten[key] += amount

    async def extend(self, persona: str, most: Charge, more: Charge) -> None:
        if self.is_capped:
            await self._reserve(persona, more)
            most.add(more.tokens, more.cost)

    async def _refund(self, persona: str, refund: Charge) -> None:
        async with self._database.write(brief=True) as connection:
            await counters.add(connection, self._workspace, self.day, self._amounts(persona, refund))

    async def _reserve(self, persona: str, most: Charge) -> None:
        """Adds first and checks after: the rows are then locked, and raising takes it back."""
        amounts = self._amounts(persona, most)
        subjects = {subject for subject, _ in amounts}
        async with self._database.write(brief=True) as connection:
            await counters.add(connection, self._workspace, self.day, amounts)
            totals = await counters.totals(connection, self._workspace, self.day, subjects)
            for subject, name in amounts:
                budget = f"{name}_per_{subject.partition(':')[0]}_per_day"
                if totals[subject, name] > self._budgets.get(budget, float("inf")):
                    self.spent = BudgetSpent(budget, subject)
                    raise self.spent

    def _amounts(self, persona: str, charge: Charge) -> dict[tuple[str, str], float]:
        subjects = ("workspace", f"persona:{persona}", f"user:{self._member}")
        sums = (("tokens", charge.tokens), ("cost", charge.cost))
        return {(subject, name): amount for subject in subjects for name, amount in sums if amount}


@dataclass(frozen=True)
class _Metered(ModelWrapper):
    spend: Spend
    persona: str

    async def complete(self, request: ChatRequest) -> ChatReply:
        async with self._call(request) as (request, used):
            reply = await self.model.complete(request)
            used.tokens, used.cost = reply.usage.total_tokens, reply.cost
            self.spend.written_tokens += reply.usage.completion_tokens
            return reply

    async def stream(self, request: ChatRequest) -> AsyncGenerator[str | ChatReply, None]:
        async with self._call(request) as (request, used), aclosing(self.model.stream(request)) as pieces:
            written = ""
            try:
                async for piece in pieces:
                    if isinstance(piece, ChatReply):
                        used.tokens, used.cost = piece.usage.total_tokens, piece.cost
                        self.spend.written_tokens += piece.usage.completion_tokens
                    else:
                        written += piece
                    yield piece
            finally:
                # A stream that we broke off brings no usage, but is billed all the same.
                if written and not used.tokens:
                    self._estimate(used, request, estimate_tokens(written))
                    self.spend.written_tokens += estimate_tokens(written)

    @asynccontextmanager
    async def _call(self, request: ChatRequest) -> AsyncIterator[tuple[ChatRequest, Charge]]:
        most = Charge()
        if self.spend.is_capped:
            limit = reply_limit(request)
            request = request if limit else replace(request, max_tokens=_REPLY_TOKENS)
            self._estimate(most, request, (limit or _REPLY_TOKENS) * _choices(request))

        async def reserve(prompt_tokens: int, reply_tokens: int) -> None:
            more = self._charge(prompt_tokens, reply_tokens * _choices(request))
            await self.spend.extend(self.persona, most, more)

        wasted = Charge()
        async with self.spend.call(self.persona, most) as used:
            try:
                yield replace(request, meter=Meter(reserve=reserve, wasted=wasted.add)), used
            except (EmptyReply, asyncio.CancelledError):
                # The server has read the prompt, and bills that.
                if not (used.tokens or wasted.tokens):
                    self._estimate(used, request, 0)
                raise
            finally:
                used.add(wasted.tokens, wasted.cost)

    def _estimate(self, charge: Charge, request: ChatRequest, reply_tokens: int) -> None:
        estimate = self._charge(estimate_request(request), reply_tokens)
        charge.add(estimate.tokens, estimate.cost)

    def _charge(self, prompt_tokens: int, reply_tokens: int) -> Charge:
        return Charge(prompt_tokens + reply_tokens, self.price.of(prompt_tokens, reply_tokens))


def _choices(request: ChatRequest) -> int:
    wanted = request.n or request.options.get("n")
    return max(wanted, 1) if isinstance(wanted, int) else 1
