"""Caps on money and time, and the meter and clocks that hold an attempt to them."""

from harness.budget.caps import Budget, load_budget
from harness.budget.clocks import Clocks, Time
from harness.budget.endings import Cause, Ended, Ending, Paused
from harness.budget.meter import Answer, Call, Meter, Provider

__all__ = [
    "Answer",
    "Budget",
    "Call",
    "Cause",
    "Clocks",
    "Ended",
    "Ending",
    "Meter",
    "Paused",
    "Provider",
    "Time",
    "load_budget",
]
