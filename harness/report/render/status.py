"""A status as sentences and blocks."""

from collections import Counter
from collections.abc import Iterator

from harness.inputs.quantities import show_duration
from harness.records.events import now_ms
from harness.records.report import AttemptStatus, CampaignStatus
from harness.report.live.status import Deadline, advice
from harness.report.render.blocks import (
    Block,
    Column,
    Heading,
    Note,
    Table,
    cost_in_words,
    counted,
    section,
    table_of,
    usd,
)

_BARS = "▁▂▃▄▅▆▇█"
_CAMPAIGN_COLUMNS: list[Column[CampaignStatus]] = [
    Column("Campaign", lambda campaign: campaign["name"], is_numeric=False),
    Column("State", lambda campaign: campaign["state"], is_numeric=False),
    Column("Ended", lambda campaign: f"{campaign['ended']}/{campaign['planned']}"),
    Column("Solved", lambda campaign: str(campaign["solved"])),
    Column("Cost", cost_in_words),
]
_ATTEMPT_COLUMNS: list[Column[AttemptStatus]] = [
    Column("Attempt", lambda attempt: attempt["id"], is_numeric=False),
    Column("Problem", lambda attempt: attempt["problem"], is_numeric=False),
    Column("Model", lambda attempt: attempt["model"], is_numeric=False),
    Column("State", lambda attempt: attempt["state"], is_numeric=False),
    Column("Cost", cost_in_words),
    Column("Working", lambda attempt: show_duration(attempt["working_seconds"])),
    Column("Wall", lambda attempt: show_duration(attempt["wall_seconds"])),
]


def pace_in_words(status: AttemptStatus | CampaignStatus) -> str:
    rate = status["usd_per_hour"]
    if not rate:
        return ""
    at = status["cap_met_at"]
    wait = show_duration(max(0, at - now_ms()) / 1000) if at else "over a year"
    return f"Spending {usd(str(rate))} an hour, at which the cap is met in {wait}."


def activity_in_words(status: AttemptStatus) -> str:
    seconds = status["activity_seconds"]
    activity = status["activity"] or ""
    if seconds is None:
        return activity
    return f"{activity} ({show_duration(round(seconds))})"


def overview_blocks(campaigns: list[CampaignStatus]) -> Iterator[Block]:
    yield table_of(_CAMPAIGN_COLUMNS, campaigns)


def status_blocks(status: CampaignStatus, command: str, most_rows: int) -> Iterator[Block]:
    yield Heading(f"{status['name']}: {status['state']}", 1)
    if status["message"]:
        yield Note(status["message"], "warning")
    yield Note(
        f"{status['ended']} of {status['planned']} attempts have ended: {counted(status['states'])}."
    )
    cap = f", of a cap of {usd(status['cap_usd'])}" if status["cap_usd"] else ""
    reserved = usd(status["reserved_usd"])
    yield Note(f"Spent: {cost_in_words(status)}{cap}. Reserved for calls in flight: {reserved}.")
    curve = status["spend_over_time"]
    if curve:
        bars = "".join(
            _BARS[min(7, int(8 * spent / (curve[-1][1] or 1)))] for _, spent in curve[1:]
        )
        yield Note(f"Spend over {show_duration((curve[-1][0] - curve[0][0]) / 1000)}: {bars}")
    rate = pace_in_words(status)
    if rate:
        yield Note(rate)
    if status["state"] == "paused":
        deadline = None
        if status["deadline"]:
            deadline = Deadline(
                resume_by=status["resume_by"] or 0, wall_time_ends=status["deadline"]
            )
        yield Note(f"No runner is at work. {advice(command, deadline)}")
    if status["state"] == "not_started":
        yield Note(f"Unless a runner is getting ready, start it with: {command}")
    if status["state"] == "resuming":
        yield Note(status["advice"])
    if status["state"] == "in_batch":
        yield Note(f"A batch is with the provider. If no runner waits for it: {command}")
    attempts = sorted(
        status["attempts"], key=lambda a: a["state"] not in ("running", "paused", "interrupted")
    )
    yield from section("Attempts", table_of(_ATTEMPT_COLUMNS, attempts), most_rows)
    now = [
        [a["id"], str(a["lemmas_proved"]), _first_line(activity_in_words(a))]
        for a in attempts
        if a["activity"]
    ]
    yield from section("Now", Table(["Attempt", "Lemmas", "Doing"], now, (1,)), most_rows)
    flagged = [[a["id"], a["problem"], a["flag"]] for a in attempts if a["flag"]]
    yield from section(
        "Flagged statements", Table(["Attempt", "Problem", "The model's doubt"], flagged), most_rows
    )
    corrected = [f"{a['id']} (as run: {a['as_run']})" for a in attempts if a["as_run"]]
    if corrected:
        yield Note(f"Corrected: {', '.join(corrected[:10])}{', …' if corrected[10:] else '.'}")
    paused = [a["message"] for a in attempts if a["state"] == "paused"]
    examples = {_first_line(message): message for message in paused}
    for cause, count in Counter(map(_first_line, paused)).most_common(3):
        is_explained_above = cause in status["message"]
        yield Note(f"{count} paused: {cause if is_explained_above else examples[cause]}", "warning")


def _first_line(message: str) -> str:
    """Return the cause of a pause, without the traceback that may follow it."""
    return message.partition("\n")[0]
