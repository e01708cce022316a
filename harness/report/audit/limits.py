"""Whether an attempt kept to its budget's clocks and counts, and says so if faults took its time or money."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from harness.budget import Budget
from harness.ledger import Event, Outcome
from harness.ledger.disruptions import disruption_of
from harness.models import ModelSpec
from harness.report.rows import Row
from harness.units import show_duration

_SLACK_SECONDS = 300
"""Stopping an agent takes a moment, and the clocks of a cluster's machines differ."""


def limit_faults(row: Row, events: Sequence[Event], budget: Budget, model: ModelSpec, version: int) -> Iterator[str]:
    if not row.has_ended:
        return
    times = (row.wall_seconds, row.working_seconds, row.checker_seconds)
    if (
        not all(math.isfinite(seconds) and seconds >= 0 for seconds in times)
        or row.working_seconds > row.wall_seconds + 1
    ):
        yield "its times cannot be"
        return
    yield from _clock_faults(row, events, budget, model, version)
    checked = [event for event in events if event.kind == "checked"]
    if budget.max_submissions and sum(not event.data["final"] for event in checked) > budget.max_submissions:
        yield f"it made more than its {budget.max_submissions} submissions"
    reasons = dict(Counter(event.data["reason"] for event in checked if event.data["reason"]))
    if (row.facts.get("submissions", len(checked)), row.facts.get("reasons", reasons)) != (len(checked), reasons):
        yield "its count of submissions is not that of its checks"
    disrupted = disruption_of(
        row.outcome,
        events,
        wall_seconds=row.wall_seconds,
        working_seconds=row.working_seconds,
        max_time=budget.max_time,
        unconfirmed=row.unconfirmed,
        cap=budget.max_usd,
    )
    if version >= 2 and disrupted and "disrupted" not in row.facts:
        yield f"it lost its {disrupted} to faults, and does not say so"


def _clock_faults(row: Row, events: Sequence[Event], budget: Budget, model: ModelSpec, version: int) -> Iterator[str]:
    # In older records a freeze counted as work, so an attempt that a clock ended could be any time past it.
    is_excused = version < 2 and row.outcome in (Outcome.WORKING_TIME_LIMIT, Outcome.WALL_TIME_LIMIT)
    limit = min(filter(None, (budget.max_working_time, budget.max_time)))
    if row.working_seconds > limit + _SLACK_SECONDS and not is_excused:
        yield f"it worked for {show_duration(row.working_seconds)}, past its limit of {show_duration(limit)}"
    if budget.max_time and not model.is_batched:
        # The wall clock runs from the first reply at the latest, and only the closing summary is asked for after it.
        began = next((event.at for event in events if "reply" in event.blobs), math.inf)
        calls = [event for event in events if event.kind == "reserved" and event.data.get("purpose") != "summary"]
        if any((call.at - began) / 1000 > budget.max_time + _SLACK_SECONDS for call in calls):
            yield f"it made a call after its wall time of {show_duration(budget.max_time)}"
