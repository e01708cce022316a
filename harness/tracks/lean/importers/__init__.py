"""Importers of Lean problems that other people keep."""
