"""A track, a tool, an agent and a provider from outside the harness."""
