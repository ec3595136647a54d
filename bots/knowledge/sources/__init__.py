"""Where documents come from, and who may see each. Every kind is a `Source` (source.py)."""
