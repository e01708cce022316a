"""Each operation that a user can ask for, once. The command line, the Python API, the web and MCP call these."""
