"""The front end for agents: the MCP server and the hook."""
