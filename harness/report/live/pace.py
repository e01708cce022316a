"""How fast money is being spent, and what was spent when. These are estimates for people who watch."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from harness.ledger import AttemptRecord
from harness.ledger.progress import Progress
from harness.records.rows import Row

_HOUR_MS = 3_600_000
_LONGEST_FORECAST_MS = 365 * 24 * _HOUR_MS
_STEPS = 48


def _spent(record: AttemptRecord) -> float:
    return float(record.spend.settled + record.spend.unconfirmed)


def usd_per_hour(record: AttemptRecord, progress: Progress, now: int) -> float | None:
    """Return the rate since the sample before the latest, which may be only moments old."""
    if not record.began or not _spent(record):
        return None
    since = record.began
    usd = 0.0
    if len(progress.spent) > 1:
        since, usd = progress.spent[-2]
    return round((_spent(record) - usd) * _HOUR_MS / max(1000, now - since), 4)


def cap_met_at(left: float, rate: float | None, now: int) -> int | None:
    if not rate or rate < 0:
        return None
    wait = max(0.0, left) / rate * _HOUR_MS
    if wait < _LONGEST_FORECAST_MS:
        return now + int(wait)
    return None


def spend_over_time(
    records: Sequence[AttemptRecord], rows: Sequence[Row], now: int
) -> list[tuple[int, float]]:
    """Return evenly spaced moments, each with the dollars that all attempts had spent by then.

    Each attempt's samples are scaled to the cost in its row, so the curve ends at the campaign's corrected cost.
    What was spent between two samples is spread evenly.
    """
    stretches: list[tuple[tuple[int, float], tuple[int, float]]] = []
    beginnings = []
    for record, row in zip(records, rows, strict=True):
        total = float(row.cost.total)
        if not record.began or not total:
            continue
        beginnings.append(record.began)
        end = now if record.is_leased else record.began + int(1000 * record.wall_seconds)
        scale = total / (_spent(record) or total)
        samples = [(at, usd * scale) for at, usd in record.progress.spent]
        stretches += pairwise([(record.began, 0.0), *samples, (end, total)])
    if not stretches:
        return []
    start = min(beginnings)
    span = max(1, max(at for _, (at, _) in stretches) - start)

    def step_of(at: int) -> int:
        return min(_STEPS, max(1, -(-(at - start) * _STEPS // span)))

    steps = [0.0] * (_STEPS + 1)
    for (since, before), (until, after) in stretches:
        covered = range(step_of(min(since + 1, until)), step_of(until) + 1)
        for step in covered:
            steps[step] += (after - before) / len(covered)
    return [
        (start + span * index // _STEPS, round(usd, 6))
        for index, usd in enumerate(accumulate(steps))
    ]
