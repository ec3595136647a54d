"""Finding the passage that answers, knowing when there is none, and quoting it."""
