"""The persona format and the bundled casts."""
