"""The typed records that every layer shares: events, settings, problems, rows and reports."""
