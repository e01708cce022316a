"""ASyMOB: symbolic questions, and variants of them that tell reasoning from recall."""

TRACK, ORIGINAL = "asymob", "Original"
