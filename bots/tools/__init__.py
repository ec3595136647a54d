"""What a tool is, the functions of a persona's tools.py and their stored results, and MCP servers."""
