import pytest

from storage.database import Database


@pytest.fixture
async def database(tmp_path):
    database = await Database.open(tmp_path / "walkon.db")
    yield database
    await database.close()
