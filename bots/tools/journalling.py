"""Running a tool at most once, although its turn may be run again after a crash."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from bots import codec
from bots.tools.tool import Result, as_json, failure
from bots.turn.turn import Turn
from bots.wording import fill
from storage import journal
from storage.inbox import Superseded
from storage.journal import Entry
from storage.tables import Json


async def once(turn: Turn, tool: str, arguments: Json, run: Callable[[], Awaitable[Result]]) -> Result:
    if turn.inbox_id is None:
        return await run()
    occasion, backstage = f"turn:{turn.inbox_id}", turn.backstage
    if backstage.interrupted is None:
        async with turn.core.database.read() as connection:
            backstage.interrupted = await journal.read(connection, occasion)
        backstage.next_entry = len(backstage.interrupted)
        # Once its reply is stored, a turn is never run again.
        turn.writes.append(lambda connection: journal.clear(connection, occasion))
    if earlier := _match(backstage.interrupted, backstage.mismatched, tool, arguments):
        return recorded(turn, earlier, arguments)
    entry = new_entry(turn, occasion, backstage.next_entry, tool, arguments)
    backstage.next_entry += 1
    if not await begin(turn, entry):
        raise Superseded
    return await end(turn, entry, await run())


def new_entry(turn: Turn, occasion: str, number: int, tool: str, arguments: Json) -> Entry:
    return Entry(
        occasion=occasion,
        number=number,
        inbox_id=turn.inbox_id,
        workspace=turn.workspace.id,
        member=turn.member.id,
        message=turn.job.message.id,
        tool=tool,
        arguments=arguments,
        at=turn.now,
    )


async def begin(turn: Turn, entry: Entry) -> bool:
    async with turn.core.database.write() as connection:
        await journal.require_unanswered(connection, turn.inbox_id)
        return await journal.begin(connection, entry)


async def end(turn: Turn, entry: Entry, result: Result) -> Result:
    kept = {"result": codec.dump(result), "limits": codec.dump(turn.limits), "private": turn.private}
    async with turn.core.database.write() as connection:
        await journal.end(connection, entry, kept)
    return result


def recorded(turn: Turn, entry: Entry, arguments: Json) -> Result:
    prompts, then = turn.phrasebook.tool_prompts, as_json(entry.arguments)
    if entry.result is None:
        return failure(fill(prompts.tool_interrupted, name=entry.tool, arguments=then))
    turn.take_on(entry.result["limits"], private=entry.result["private"])
    result = codec.load(Result, entry.result["result"])
    if entry.arguments == arguments:
        return result
    return replace(result, text=fill(prompts.tool_already_ran, arguments=then, result=result.text))


def _match(unmatched: list[Entry], mismatched: list[Entry], tool: str, arguments: Json) -> Entry | None:
    """The same call, else the tool's next one: a model words a call differently the second time."""
    for entries in (unmatched, mismatched):
        for entry in entries:
            if (entry.tool, entry.arguments) == (tool, arguments):
                entries.remove(entry)
                return entry
    for entry in unmatched:
        if entry.tool == tool:
            unmatched.remove(entry)
            mismatched.append(entry)
            return entry
    return None
