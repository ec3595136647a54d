"""What a model can do besides writing."""
