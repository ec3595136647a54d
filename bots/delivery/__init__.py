"""From a turn's events to messages on a platform, each posted once."""
