"""The stages of a turn. bots/turn/run.py puts them in order."""
