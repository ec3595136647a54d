"""What a persona remembers of a conversation, and how a prompt is fitted into a context."""
