"""Personas that are consulted out of sight."""
