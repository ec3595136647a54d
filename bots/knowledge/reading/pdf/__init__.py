"""PDF, which keeps no structure: it is worked out from fonts and positions."""
