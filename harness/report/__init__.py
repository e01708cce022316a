"""Figures, audits and exports. All of it only reads the ledger."""
