"""Reading plain text, with no knowledge of who wrote it or where."""
