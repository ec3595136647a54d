"""What a turn costs PostgreSQL with 1, 2, 4 and 8 workers. Needs Linux, and the server on this machine.

scripts/with_postgres.sh python -m benchmarks.workers
"""

import asyncio
import os
import tempfile
import time
from pathlib import Path

import psycopg

from tests.deployment import Deployment, answer, question
from tests.postgres import fresh_database

WORKERS = (1, 2, 4, 8)
WAVES, AT_ONCE = 6, 50
IDLE_SECONDS = 3


def _stat(pid: str) -> list[str]:
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def servers_seconds(connection: psycopg.Connection) -> float:
    """The processor time of the server's main process and all its children, living or ended."""
    main = _stat(str(connection.info.backend_pid))[1]
    ticks = sum(map(int, _stat(main)[11:15]))
    for child in Path(f"/proc/{main}/task/{main}/children").read_text().split():
        ticks += sum(map(int, _stat(child)[11:13]))
    return ticks / os.sysconf("SC_CLK_TCK")


async def measure(site: Deployment, address: str) -> None:
    site.configure(["discord"], database=address, monitor="off")
    people = [site.discord.add_member(site.guild, f"M{each}") for each in range(AT_ONCE)]
    await site.run("--role", "gateway")
    numbers, running = iter(range(1, 10**6)), 0

    async def wave() -> None:
        asked = [(person.ask(site.channel, question(number := next(numbers))), number) for person in people]
        for message, number in asked:
            await site.answered(message, answer(number))

    print("workers  server's ms a turn  turns a second and core  server's ms a second when idle")
    with psycopg.connect(address, autocommit=True) as connection:
        for workers in WORKERS:
            await asyncio.gather(*(site.run("--role", "worker") for _ in range(workers - running)))
            running = workers
            for _ in range(2 * workers):  # So that each has made its connections and prepared its statements.
                await wave()
            before = servers_seconds(connection)
            for _ in range(WAVES):
                await wave()
            a_turn = (servers_seconds(connection) - before) / (WAVES * AT_ONCE)
            await asyncio.sleep(1)
            before, began = servers_seconds(connection), time.monotonic()
            await asyncio.sleep(IDLE_SECONDS)
            idle = (servers_seconds(connection) - before) / (time.monotonic() - began)
            print(f"{workers:7}{a_turn * 1000:20.1f}{1 / a_turn:25.0f}{idle * 1000:32.0f}", flush=True)


async def main() -> None:
    with tempfile.TemporaryDirectory() as folder, fresh_database() as address:
        async with Deployment(Path(folder)) as site:
            await measure(site, address)


if __name__ == "__main__":
    asyncio.run(main())
