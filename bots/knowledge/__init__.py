"""Documents: reading, indexing, finding and quoting."""
