"""Decides which persona a message is for, with no model call."""
