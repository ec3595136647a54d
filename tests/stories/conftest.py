from tests.drivers.fixtures import bot, chat  # noqa: F401
