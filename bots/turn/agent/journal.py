"""Running a tool at most once, although its turn may be run again after a crash."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from bots.text.formatting import fill
from bots.tools.tool import Result, Tool, as_json, failure
from bots.turn.turn import Turn
from bots.util import codec
from storage import journal
from storage.journal import Entry
from storage.tables import Json


async def once(turn: Turn, tool: Tool, arguments: Json, run: Callable[[], Awaitable[Result]]) -> Result:
    tool_state = turn.tool_state
    if earlier := _match(await interrupted(turn), tool_state.mismatched, tool.name, arguments):
        result = _recorded(turn, earlier, arguments)
    elif tool.name in tool_state.in_doubt:
        # Whatever its arguments: a model words the same call differently the second time.
        return failure(fill(turn.phrasebook.tool_prompts.not_sent_again, name=tool.name))
    else:
        result = await _journalled(turn, tool.name, arguments, run)
    if result.may_have_acted and tool.owner:
        tool_state.in_doubt.add(tool.name)
    if tool.owner and (result.may_have_acted or not result.failed):
        tool_state.ran.append(tool.title or tool.name)
    return result


async def _journalled(turn: Turn, tool: str, arguments: Json, run: Callable[[], Awaitable[Result]]) -> Result:
    if turn.inbox_id is None:
        return await run()
    tool_state, database = turn.tool_state, turn.core.database
    entry = Entry(
        inbox_id=turn.inbox_id,
        number=tool_state.next_entry,
        workspace=turn.workspace.id,
        member=turn.member.id,
        message=turn.job.message.id,
        channel=turn.place.channel,
        tool=tool,
        arguments=arguments,
        at=turn.now,
    )
    tool_state.next_entry += 1
    async with database.write() as connection:
        await journal.begin(connection, entry)
    result = await run()
    kept = {"result": codec.dump(result), "limits": codec.dump(turn.audience.limits), "private": turn.private}
    async with database.write() as connection:
        await journal.end(connection, entry, kept)
    return result


async def interrupted(turn: Turn) -> list[Entry]:
    """The calls of this turn's earlier tries that no call has been matched with yet."""
    tool_state, inbox_id = turn.tool_state, turn.inbox_id
    if tool_state.interrupted is None and inbox_id is not None:
        async with turn.core.database.read() as connection:
            tool_state.interrupted = await journal.read(connection, inbox_id)
        tool_state.next_entry = len(tool_state.interrupted)
        # Once its reply is stored, a turn is never run again.
        turn.output.writes.append(lambda connection: journal.clear(connection, inbox_id))
    return tool_state.interrupted or []


def _recorded(turn: Turn, entry: Entry, arguments: Json) -> Result:
    prompts, then = turn.phrasebook.tool_prompts, as_json(entry.arguments)
    if entry.result is None:
        text = fill(prompts.tool_interrupted, name=entry.tool, arguments=then)
        return Result(text=text, failed=True, may_have_acted=True)
    turn.audience.take_on(entry.result["limits"], private=entry.result["private"])
    turn.tool_state.personal = True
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
