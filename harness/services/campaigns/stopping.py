"""Stopping a campaign or one attempt from outside its runners, and giving an attempt up for good."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace

from harness.errors import BadInput, ErdosError, SetupFault
from harness.ledger import AttemptRecord, Halt, Ledger
from harness.records.attempt_events import (
    Answered,
    Checked,
    Facts,
    Settled,
    TakenUpToEnd,
    WorkspaceChange,
)
from harness.records.campaign_events import AttemptStopped, EndRequested
from harness.records.events import now_ms
from harness.records.outcomes import Outcome
from harness.report.figures.reading import amendment_names
from harness.report.live.status import resume_command
from harness.runner.ending import end_here
from harness.runner.stops import GIVEN_UP

_PATIENCE_SECONDS = 70  # Longer than a lease, so that even a frozen runner's has run out.
_POLL_SECONDS = 0.2


def unfinished_parts(ledger: Ledger, name: str) -> list[str]:
    """Return those of a campaign and its amendments that have attempts left."""
    parts = [name, *amendment_names(ledger.registration(name))]
    return [part for part in parts if not ledger.registration(part).is_complete]


def stop_campaign(ledger: Ledger, name: str, grace: float) -> None:
    """No call is reserved from now on. Returns once the runners have left."""
    ledger.halt(name, Halt("It was stopped with `erdos stop`.", grace=grace))
    _wait_while(lambda: ledger.count_leased(name) > 0, grace, name)


def stop_attempt(ledger: Ledger, attempt: AttemptRecord, grace: float) -> None:
    """Runners leave the attempt alone until the campaign is next resumed."""

    def is_running() -> bool:
        return ledger.attempt(attempt.id).is_leased

    ledger.record(attempt.campaign, AttemptStopped(attempt=attempt.id, grace=grace))
    _wait_while(is_running, grace, attempt.id)


def end_attempt(
    ledger: Ledger, attempt: AttemptRecord, grace: float, *, checks: bool = True
) -> str:
    """End an attempt, which stays in the denominator, and return its outcome.

    If `checks`, it closes as at any limit: its files are checked, and it gives its lemmas and its summary. Its runner
    does that if it has one, and otherwise this process does.
    """
    if not checks or not ledger.stored_events(attempt.id, WorkspaceChange):
        stop_attempt(ledger, attempt, grace)
        return _abandon(ledger, attempt)
    ledger.record(attempt.campaign, EndRequested(attempt=attempt.id, grace=grace))
    while not attempt.outcome:
        if attempt.is_leased:
            time.sleep(_POLL_SECONDS)
        else:
            _check_and_end(ledger, attempt)
        attempt = ledger.attempt(attempt.id)
    return attempt.outcome


def _check_and_end(ledger: Ledger, attempt: AttemptRecord) -> None:
    try:
        asyncio.run(end_here(ledger, attempt))
    except ErdosError as fault:
        raise SetupFault(
            f"The files of {attempt.id} cannot be checked here: {fault}\nIt ends when its campaign is next resumed. "
            f"To end it now, unchecked: erdos stop {attempt.id} --end --no-check"
        ) from None
    _seal_if_idle(ledger, attempt.campaign)


def _abandon(ledger: Ledger, attempt: AttemptRecord) -> str:
    """End a stopped attempt without looking at its files."""
    journal = ledger.claim(attempt.id, kind=TakenUpToEnd)
    if journal is None:
        outcome = ledger.attempt(attempt.id).outcome
        if outcome:
            return outcome
        raise SetupFault(f"A runner has taken {attempt.id} up again. Give the command once more.")
    if ledger.events(attempt.id, Answered) or any(
        event.body.verified for event in ledger.events(attempt.id, Checked)
    ):
        journal.pause("It has its result, and only waits to be closed.")
        raise BadInput(
            f"{attempt.id} has its result already. To record it: {resume_command(ledger, attempt.campaign)}"
        )
    has_overrun = any(event.body.overrun for event in ledger.events(attempt.id, Settled))
    outcome = Outcome.OVERRUN if has_overrun else Outcome.ABANDONED
    times = journal.times()
    if times.began:  # Its wall clock ran on while it was paused.
        wall_seconds = max(times.wall_seconds, (now_ms() - times.began) / 1000)
        journal.times = lambda: replace(times, wall_seconds=wall_seconds)
    journal.end(outcome, Facts(message=GIVEN_UP))
    _seal_if_idle(ledger, attempt.campaign)
    return outcome


def _seal_if_idle(ledger: Ledger, name: str) -> None:
    if not ledger.count_leased(name):
        ledger.seal(name)


def _wait_while(is_running: Callable[[], bool], grace: float, name: str) -> None:
    deadline = time.monotonic() + grace + _PATIENCE_SECONDS
    while is_running():
        if time.monotonic() > deadline:
            raise SetupFault(f"A runner of {name} has not stopped yet. It will make no new call.")
        time.sleep(_POLL_SECONDS)
