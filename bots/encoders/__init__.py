"""The small models that turn text into vectors and judge passages."""
