"""Plumbing that knows nothing of chat: JSON for dataclasses, tasks and retries."""
