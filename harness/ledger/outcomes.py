"""The ways in which an attempt can end. docs/campaigns.md explains each."""

from enum import StrEnum


class Outcome(StrEnum):
    PROVED = "proved"
    DISPROVED = "disproved"
    CORRECT = "correct"
    WRONG = "wrong"
    ANSWERED = "answered"
    UNREADABLE = "unreadable"
    UNCERTIFIED = "uncertified"
    UNDECIDED = "undecided"
    COST_LIMIT = "cost_limit"
    COST_UNCONFIRMED = "cost_unconfirmed"
    OVERRUN = "overrun"
    WALL_TIME_LIMIT = "wall_time_limit"
    WORKING_TIME_LIMIT = "working_time_limit"
    SUBMISSION_LIMIT = "submission_limit"
    GAVE_UP = "gave_up"
    REFUSED = "refused"
    STUCK = "stuck"
    MALFORMED_CALLS = "malformed_calls"
    TRUNCATED = "truncated"
    CONTEXT_OVERFLOW = "context_overflow"
    ABANDONED = "abandoned"
    # Only older ledgers and outside claims have these two. Such faults hold an attempt, and do not end it.
    PROVIDER_ERROR = "provider_error"
    ERROR = "error"


SOLVES = frozenset({Outcome.PROVED, Outcome.DISPROVED, Outcome.CORRECT})
