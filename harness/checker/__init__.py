"""Deciding whether a submission proves or refutes a challenge. docs/checking.md states what this trusts."""

from harness.checker.challenge import Challenge, challenge_sources
from harness.checker.check import Checker
from harness.checker.receipt import CheckLimits, Reason, Receipt, Verdict
from harness.checker.submission import read_submission

__all__ = [
    "Challenge",
    "CheckLimits",
    "Checker",
    "Reason",
    "Receipt",
    "Verdict",
    "challenge_sources",
    "read_submission",
]
