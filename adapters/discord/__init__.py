"""Walkon on Discord, through discord.py."""
