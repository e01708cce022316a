"""Campaigns and proof submissions in a browser, over HTTP and over MCP."""
