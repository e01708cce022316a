"""Budgeted, kernel-checked attempts on open problems."""

__version__ = "0.1.0"
