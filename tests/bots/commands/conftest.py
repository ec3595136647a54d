import pytest

from tests.harness import helpdesk


@pytest.fixture
async def bot(start_bot):
    """Ida's helpdesk, with a staff channel and the role HELPERS as its staff."""
    return await start_bot(helpdesk(staff={"channel": "#staff", "notify": "HELPERS"}))
