"""The tools that any track can offer, and the sandboxed workspace in which they run."""
