"""The web console. Its pages parse a request, call bots/admin, and show the result."""
