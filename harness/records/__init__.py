"""The typed records that every layer shares: events, settings, problems, rows and reports."""

from harness.records import attempt_events, campaign_events

# A kind of event is known once its body is defined, so both kinds are loaded before any event is read.
__all__ = ["attempt_events", "campaign_events"]
