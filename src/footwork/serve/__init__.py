"""The agent behind an OpenAI-compatible endpoint, and as MCP tools."""
