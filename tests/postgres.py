"""A PostgreSQL database for each test that needs one."""

import asyncio
import os
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache

import pytest
from sqlalchemy import make_url

from storage.database import Database

# Closed when the run ends.
templates = ExitStack()


@contextmanager
def fresh_database(*, migrated=True):
    """`migrated`: a copy of one that has its tables already."""
    server = os.environ.get("WALKON_TEST_POSTGRES")
    if not server:
        pytest.skip("needs PostgreSQL: set WALKON_TEST_POSTGRES, or run under scripts/with_postgres.sh")
    import psycopg

    name = f"walkon_{secrets.token_hex(6)}"
    source = f" TEMPLATE {_template()}" if migrated else ""
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}{source}")
        try:
            yield make_url(server).set(database=name).render_as_string(hide_password=False)
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@cache
def _template():
    async def migrate():
        await (await Database.open(address)).close()

    address = templates.enter_context(fresh_database(migrated=False))
    with ThreadPoolExecutor() as thread:
        thread.submit(asyncio.run, migrate()).result()
    return make_url(address).database


@contextmanager
def shut_out(address):
    """That database drops its connections and takes no new ones, as if its server were down."""
    import psycopg

    name = make_url(address).database
    with psycopg.connect(os.environ["WALKON_TEST_POSTGRES"], autocommit=True) as connection:
        connection.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        connection.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name]
        )
        try:
            yield
        finally:
            connection.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
