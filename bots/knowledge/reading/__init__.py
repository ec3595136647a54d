"""From a file's bytes to passages: each format becomes blocks, and one splitter cuts them."""
