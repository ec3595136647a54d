"""Where documents come from, and who may see each: the bot folder's files, and uploads."""
