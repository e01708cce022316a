"""Lean toolchains, projects and source text."""
