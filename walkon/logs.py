"""Where log lines go, and which."""

import logging

_OURS = ("walkon", "adapters", "bots", "personas", "storage")


def log_plainly() -> None:
    """For a command at a terminal: our own lines and others' errors, bare, on standard error."""
    logging.basicConfig(level=logging.ERROR, format="%(message)s")
    for name in _OURS:
        logging.getLogger(name).setLevel(logging.INFO)
