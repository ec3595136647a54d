"""Translating between a platform and the core. An adapter decides nothing."""
