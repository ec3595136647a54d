"""The bot as one workspace has set it up."""
