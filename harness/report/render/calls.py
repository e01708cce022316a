"""A campaign's calls, and their totals by day, as tables to set beside an invoice. Days are those of UTC."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby

from harness.inputs.quantities import show_count, show_usd
from harness.inputs.tables import write_csv
from harness.records.cost import sum_of
from harness.records.money import money
from harness.records.prices import KINDS, day_of
from harness.report.figures.calls import CallRow

_TOKENS = [f"{kind}_tokens" for kind in KINDS]
_PRICES = [f"{kind}_price" for kind in KINDS]
_CALL_COLUMNS = (
    *("time", "day", "attempt", "call", "problem", "purpose"),
    *("model", "version", "request_id", "state", "tier"),
    *_TOKENS,
    *_PRICES,
    *("cost", "cost_as_run"),
)
_DAY_COLUMNS = ("day", "model", "calls", *_TOKENS, "settled", "unconfirmed", "cost")


def calls_csv(calls: Sequence[CallRow]) -> str:
    rows = ([cells.get(column) for column in _CALL_COLUMNS] for cells in map(_cells, calls))
    return write_csv(_CALL_COLUMNS, rows)


def _cells(call: CallRow) -> dict[str, object]:
    """Return what is known of a call, by column."""
    cells: dict[str, object] = {
        "time": datetime.fromtimestamp(call.at / 1000, UTC).isoformat(timespec="milliseconds"),
        "day": day_of(call.at),
        "attempt": call.attempt,
        "call": call.number,
        "problem": call.problem,
        "purpose": call.purpose,
        "model": call.model,
        "version": call.version,
        "request_id": call.request_id,
        "state": call.state.value,
        "cost": call.cost.to_json()["total_usd"],
        "cost_as_run": call.cost_as_run.to_json()["total_usd"],
    }
    if call.usage:
        cells["tier"] = call.usage.tier
        cells |= {f"{kind}_tokens": getattr(call.usage, kind) for kind in KINDS}
    if call.prices:
        cells |= {f"{kind}_price": money(price) for kind, price in call.prices.items()}
    return cells


def days_csv(calls: Sequence[CallRow]) -> str:
    """Return a row for each day and model."""

    def day_and_model(call: CallRow) -> tuple[str, str]:
        return str(day_of(call.at)), call.model

    rows = []
    for (day, model), group in groupby(sorted(calls, key=day_and_model), day_and_model):
        made = list(group)
        tokens = [sum(getattr(call.usage, kind) for call in made if call.usage) for kind in KINDS]
        cost = sum_of(call.cost for call in made).to_json()
        amounts = [cost["cost_usd"], cost["unconfirmed_usd"], cost["total_usd"]]
        rows.append([day, model, len(made), *tokens, *amounts])
    return write_csv(_DAY_COLUMNS, rows)


def daily_totals(calls: Sequence[CallRow]) -> Iterator[str]:
    """Yield a line for each day, and one for all of them. The calls must be in the order of time."""
    for day, made in groupby(calls, lambda call: day_of(call.at)):
        yield f"{day}: {_total(list(made))}"
    yield f"In all: {_total(calls)}"


def _total(calls: Sequence[CallRow]) -> str:
    count = show_count(len(calls), "call")
    cost = sum_of(call.cost for call in calls)
    if not cost.is_known:
        return f"{count} of unknown cost."
    if cost.unconfirmed:
        return f"{count}, {show_usd(cost.total)}, of which {show_usd(cost.unconfirmed)} is unconfirmed."
    return f"{count}, {show_usd(cost.total)}."
