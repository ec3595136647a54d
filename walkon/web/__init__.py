"""What the web port serves: the console, and the cast for other programs."""
