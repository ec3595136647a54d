"""The core that every platform shares."""
