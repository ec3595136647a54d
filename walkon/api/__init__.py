"""Walkon from Python and from scripts. `walkon` exports the public names."""
