"""A loopback Slack. Start with `tests.fakes.slack.server.FakeSlack`."""
