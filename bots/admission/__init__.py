"""Which messages are for the bot, and storing them."""
