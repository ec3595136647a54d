"""A PostgreSQL database for each test that needs one."""

import os
import secrets
from contextlib import contextmanager

import pytest
from sqlalchemy import make_url


@contextmanager
def fresh_database():
    server = os.environ.get("WALKON_TEST_POSTGRES")
    if not server:
        pytest.skip("needs PostgreSQL: set WALKON_TEST_POSTGRES, or run under scripts/with_postgres.sh")
    import psycopg

    name = f"walkon_{secrets.token_hex(6)}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield make_url(server).set(database=name).render_as_string(hide_password=False)
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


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
