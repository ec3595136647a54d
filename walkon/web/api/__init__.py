"""The cast for other programs: an OpenAI-compatible endpoint and an MCP server. They decide nothing."""
