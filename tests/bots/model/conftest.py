import pytest

from tests.fakes.model import FakeModel


@pytest.fixture
async def fake():
    async with FakeModel() as server:
        yield server
