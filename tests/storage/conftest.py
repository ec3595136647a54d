"""Every test here that takes `location` or `database` runs against each kind of database."""

import pytest

from storage.database import Database
from tests.postgres import fresh_database
from tests.shortcuts import migrates


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path):
    if request.param == "sqlite":
        yield tmp_path / "bot" / "walkon.db"
    else:
        with fresh_database(migrated=not migrates(request)) as address:
            yield address


@pytest.fixture
async def database(location):
    async with Database.opened(location) as database:
        yield database
