"""The append-only record of campaigns, attempts, calls and money. It is the only state."""

from harness.ledger.events import Event
from harness.ledger.journal import Journal, LeaseLost, Room, Times
from harness.ledger.outcomes import Outcome
from harness.ledger.records import AttemptRecord, CampaignRecord, Halt, Planned, Spend
from harness.ledger.store import Ledger

__all__ = [
    "AttemptRecord",
    "CampaignRecord",
    "Event",
    "Halt",
    "Journal",
    "LeaseLost",
    "Ledger",
    "Outcome",
    "Planned",
    "Room",
    "Spend",
    "Times",
]
