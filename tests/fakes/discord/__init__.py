"""A loopback Discord. Start with `server.FakeDiscord`."""
