"""Translate platform events in and replies out. Adapters decide nothing."""
