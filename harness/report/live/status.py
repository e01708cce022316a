"""Where a campaign stands right now."""

import os
import shlex
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

from harness.ledger import AttemptRecord, Ledger
from harness.records.campaign_events import AttemptStopped, Resumed, Sealed
from harness.records.events import now_ms
from harness.records.money import money
from harness.records.outcomes import Cause, State
from harness.records.report import AttemptStatus, CampaignStatus
from harness.records.rows import Row
from harness.report.figures.corrected import Corrected, apply_corrections, is_changed
from harness.report.figures.models import costs
from harness.report.figures.reading import campaign_of, row_of
from harness.report.live import pace
from harness.report.render.blocks import (
    cost_in_words,
)

_MS_TO_GET_READY = 300_000
"""A runner that has taken no attempt this long after a resume is taken for dead."""


@dataclass(frozen=True)
class Deadline:
    """Two moments, in milliseconds since 1970, for the attempts whose wall clocks run while they are paused."""

    resume_by: int
    """Until then, every attempt can still have its whole working time."""
    wall_time_ends: int


def _deadline(ledger: Ledger, name: str, records: list[AttemptRecord]) -> Deadline | None:
    waiting = [r for r in records if r.began and not r.outcome and not r.is_leased]
    if not waiting:
        return None
    budget = ledger.registration(name).budget
    if not budget.max_time:
        return None
    working_limit = budget.max_working_time or budget.max_time
    ends = [(record.began or 0) + int(1000 * budget.max_time) for record in waiting]
    needed = [int(1000 * max(0, working_limit - record.working_seconds)) for record in waiting]
    resume_by = min(end - need for end, need in zip(ends, needed, strict=True))
    return Deadline(resume_by=resume_by, wall_time_ends=min(ends))


def how_to_resume(ledger: Ledger, name: str) -> str:
    """Return the command that resumes a campaign, and by when it must be given."""
    return advice(
        resume_command(ledger, name), _deadline(ledger, name, ledger.attempts(name, unended=True))
    )


def resume_command(ledger: Ledger, name: str) -> str:
    """A database's address may hold a password, so the command names only a folder."""
    folder = ledger.database.folder
    usual = os.environ.get("ERDOS_RESULTS") or "results"
    if folder is None or folder.resolve() == Path(usual).resolve():
        return f"erdos resume {name}"
    return f"erdos resume {name} --results {shlex.quote(str(folder))}"


def advice(command: str, deadline: Deadline | None) -> str:
    command = f"Go on with: {command}"
    if deadline is None:
        return command

    def moment(milliseconds: int) -> str:
        latest = datetime(9999, 1, 1, tzinfo=UTC).timestamp()
        return (
            f"{datetime.fromtimestamp(min(milliseconds / 1000, latest), UTC):%Y-%m-%d %H:%M:%S} UTC"
        )

    tense = "ends" if deadline.wall_time_ends > now_ms() else "ended"
    end = moment(deadline.wall_time_ends)
    lines = [
        f"The wall clock keeps running. The deadline: an attempt's wall time {tense} at {end}."
    ]
    if deadline.resume_by > now_ms():
        lines.append(
            f"Resume by {moment(deadline.resume_by)} to leave every attempt its whole working time."
        )
    lines.append("If a pause costs an attempt its time, the campaign is not a score.")
    return "\n".join([*lines, command])


def _corrected(ledger: Ledger, name: str, records: list[AttemptRecord]) -> Corrected:
    rows = [row_of(record) for record in records]
    return apply_corrections(campaign_of(ledger.registration(name), rows, others={}))


def _attempt_statuses(
    ledger: Ledger, name: str, records: list[AttemptRecord], corrected: Corrected
) -> list[AttemptStatus]:
    stopped = _stopped_since_the_last_resume(ledger, name)
    statuses = []
    for record, row, as_run in zip(records, corrected.every, corrected.as_run, strict=True):
        status = _attempt_status(record, row, as_run)
        if record.id in stopped and status["state"] == State.NOT_STARTED:
            status["state"] = "paused"
            status["message"] = "It was stopped with `erdos stop` before it started."
            status["activity"] = f"paused. {status['message']}"
        statuses.append(status)
    return statuses


def _stopped_since_the_last_resume(ledger: Ledger, name: str) -> set[str]:
    stopped: set[str] = set()
    for event in ledger.events(name, AttemptStopped, Resumed):
        if isinstance(event.body, AttemptStopped):
            stopped = stopped | {event.body.attempt}
        else:
            stopped = set()
    return stopped


def _is_resuming(ledger: Ledger, name: str, records: list[AttemptRecord], now: int) -> bool:
    """Return whether the campaign was resumed just now, and no runner has worked on it or ended its turn since."""
    events = ledger.events(name, Resumed, Sealed, AttemptStopped)
    if not events or not isinstance(events[-1].body, Resumed):
        return False
    resumed_at = events[-1].at
    if now - resumed_at >= _MS_TO_GET_READY:
        return False
    return all(max(_last_clocked(each), each.progress.since) <= resumed_at for each in records)


def _last_clocked(record: AttemptRecord) -> int:
    """Return when a runner last wrote the attempt's clocks, or 0 if it has not begun."""
    return record.began + int(1000 * record.wall_seconds) if record.began else 0


def status_of(ledger: Ledger, record: AttemptRecord) -> AttemptStatus:
    corrected = _corrected(ledger, record.campaign, [record])
    return _attempt_statuses(ledger, record.campaign, [record], corrected)[0]


def campaign_status(ledger: Ledger, name: str) -> CampaignStatus:
    campaign = ledger.campaign(name)
    records = ledger.attempts(name)
    now = now_ms()
    corrected = _corrected(ledger, name, records)
    rows = corrected.every
    attempts = _attempt_statuses(ledger, name, records, corrected)
    states = Counter(attempt["state"] for attempt in attempts)
    ended = sum(row.has_ended for row in rows)
    ceiling = sum((record.cap for record in records), Decimal(0))
    if campaign.cap is not None:
        ceiling = min(ceiling, campaign.cap)
    if ended == len(rows):
        state = "finished"
    elif states["running"]:
        state = "running"
    elif states["in_batch"]:
        state = "in_batch"
    elif states[State.NOT_STARTED] == len(attempts) and not campaign.halt:
        state = State.NOT_STARTED  # The ledger cannot tell whether a runner is getting ready.
    elif not campaign.halt and _is_resuming(ledger, name, records, now):
        state = "resuming"
    else:
        state = "paused"
    deadline = _deadline(ledger, name, records)
    rate = round(sum(attempt["usd_per_hour"] or 0 for attempt in attempts), 4) or None
    open_caps = sum(
        (
            each.cap - each.spend.settled - each.spend.unconfirmed
            for each in records
            if not each.outcome
        ),
        Decimal(0),
    )
    left = min(open_caps, ceiling - campaign.spend.settled - campaign.spend.unconfirmed)
    message = campaign.halt.message if campaign.halt and state != "finished" else ""
    command = f"erdos resume {name}"
    capped = [
        each for each in records if not each.outcome and each.facts.cause is Cause.CAMPAIGN_CAP
    ]
    if capped and state == "paused" and not message:
        message = f"{capped[0].facts.message} To go on, raise it with `--max-total-usd X`."
        command += " --max-total-usd X"
    how_to_go_on = {
        "paused": advice(command, deadline),
        State.NOT_STARTED: f"Unless a runner is getting ready, start it with: {command}",
        "resuming": "It has been resumed, and its runner is getting ready.",
    }
    return {
        "name": name,
        "state": state,
        "message": message,
        "deadline": deadline.wall_time_ends if deadline else None,
        "resume_by": deadline.resume_by if deadline else None,
        "advice": how_to_go_on.get(state, ""),
        "planned": len(rows),
        "ended": ended,
        "solved": sum(row.solved for row in rows),
        "states": dict(states.most_common()),
        "cap_usd": None if campaign.cap is None else money(campaign.cap),
        "worst_case_usd": money(ceiling),
        **costs(rows),
        "usd_per_hour": rate,
        "cap_met_at": pace.cap_met_at(float(left), rate, now),
        "spend_over_time": pace.spend_over_time(records, rows, now),
        "attempts": attempts,
    }


def _attempt_status(record: AttemptRecord, row: Row, as_run: Row) -> AttemptStatus:
    if row.outcome != State.UNFINISHED:
        state = row.outcome
    elif row.facts.in_batch:
        state = "in_batch"
    elif record.is_leased:
        state = "running"
    else:
        state = "paused" if record.facts.model_fields_set else "interrupted"
    ticking = record.began and not record.outcome
    progress = record.progress
    now = now_ms()
    activity = {
        "running": progress.activity or "starting",
        "paused": f"paused. {row.facts.message}",
        "interrupted": "paused. Its runner died or fell silent.",
        "in_batch": "waiting for its batch",
    }.get(state)
    since = progress.since
    if state == "interrupted":  # It has been so since its runner last wrote its clocks.
        since = _last_clocked(record)
    rate = pace.usd_per_hour(record, progress, now) if state == "running" else None
    cost = row.cost.to_json()
    before_corrections = None
    if is_changed(row, as_run):
        before_corrections = f"{as_run.outcome}, at {cost_in_words(as_run.cost.to_json())}"
    return {
        "id": record.id,
        "problem": record.problem,
        "model": record.model,
        "repetition": record.repetition,
        "state": state,
        "outcome": record.outcome,
        "message": row.facts.message,
        "flag": as_run.facts.flag,
        "marks": row.marks,
        "cap_usd": money(record.cap),
        "total_usd": cost["total_usd"],
        "cost_usd": cost["cost_usd"],
        "unconfirmed_usd": cost["unconfirmed_usd"],
        "reserved_usd": money(row.reserved),
        "wall_seconds": (now - (record.began or 0)) / 1000 if ticking else record.wall_seconds,
        "working_seconds": record.working_seconds,
        "checker_seconds": record.checker_seconds,
        "activity": activity,
        "activity_seconds": max(0, now - since) / 1000 if activity and since else None,
        "usd_per_hour": rate,
        "cap_met_at": pace.cap_met_at(float(record.cap - row.cost.total), rate, now),
        "lemmas_proved": progress.lemmas,
        "latest_lemmas": progress.latest_lemmas,
        "as_run": before_corrections,
    }
