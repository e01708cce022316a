"""The append-only record of campaigns, attempts, calls and money. It is the only state."""

from harness.ledger.journal import Journal, LeaseLost, Room, Times
from harness.ledger.states import AttemptRecord, CampaignRecord, Halt, Planned, Spend
from harness.ledger.store import Ledger

__all__ = [
    "AttemptRecord",
    "CampaignRecord",
    "Halt",
    "Journal",
    "LeaseLost",
    "Ledger",
    "Planned",
    "Room",
    "Spend",
    "Times",
]
