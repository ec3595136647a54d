import logging

import pytest

from tests.deployment import Deployment
from tests.postgres import fresh_database


@pytest.fixture
def postgres():
    with fresh_database() as address:
        yield address


@pytest.fixture(params=["sqlite", "postgres"])
def either(request):
    """The `database` setting for each kind."""
    return request.getfixturevalue("postgres") if request.param == "postgres" else None


@pytest.fixture
async def site(tmp_path, caplog, shortcuts):
    caplog.set_level(logging.INFO, "walkon")
    caplog.set_level(logging.INFO, "bots")
    async with Deployment(tmp_path) as site:
        yield site
        for log in sorted(tmp_path.glob("process-*.log")):
            print(log.name, log.read_text(), sep="\n")
