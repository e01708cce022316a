"""The agent: its loop, its tools and its workspace."""
