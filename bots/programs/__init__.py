"""What other programs may do with the cast. The API and the MCP server only translate."""
