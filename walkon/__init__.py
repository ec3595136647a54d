"""Walkon: a self-hosted cast of chat personas."""
