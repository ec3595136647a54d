from tests.drivers.fixtures import bot, chat, model  # noqa: F401
