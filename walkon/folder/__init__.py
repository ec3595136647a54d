"""The bot folder: writing a new one, reading and checking it, and following its edits."""
