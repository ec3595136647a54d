"""The values that a conversation stores: jobs, state, trace steps, buttons and events."""
