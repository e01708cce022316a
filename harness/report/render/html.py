"""A report as one self-contained page. The web pages are built from the same templates."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from harness.inputs.quantities import show_duration
from harness.records.outcomes import State
from harness.records.report import CombinedReport, Report
from harness.records.rows import Campaign, Row
from harness.report.figures.corrected import apply_corrections, is_changed
from harness.report.render import blocks, document, leaderboard, plots, typesetting
from harness.report.render.combined import combined_blocks
from harness.report.render.track_blocks import has_one_rate

MOST_ROWS = 1000


@cache
def templates() -> Environment:
    loader = PackageLoader("harness.report")
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "usd": lambda amount, missing="unmetered": blocks.usd(
            None if amount is None else str(amount), missing
        ),
        "cost": blocks.cost_in_words,
        "duration": show_duration,
        "day": lambda ms: f"{datetime.fromtimestamp(ms / 1000, UTC):%Y-%m-%d %H:%M} UTC",
        "kind": lambda block: type(block).__name__,
        "code": typesetting.code,
        "errors_in": typesetting.errors_in,
        "mathematics": typesetting.mathematics,
        "moment": lambda ms: f"{datetime.fromtimestamp(ms / 1000, UTC):%m-%d %H:%M:%S}",
    }
    environment.globals["plots"] = plots
    environment.globals["leaderboard"] = leaderboard
    return environment


def report_parts(campaign: Campaign, report: Report) -> dict[str, object]:
    """Return what the `report` macro draws."""
    models = report["models"]
    corrected = apply_corrections(campaign)
    changed = {
        row.attempt
        for row, as_run in zip(corrected.every, corrected.as_run, strict=True)
        if is_changed(row, as_run)
    }
    return {
        "report": report,
        "headline": list(document.headline(report)),
        "details": [*document.details(report, MOST_ROWS), *document.provenance(report)],
        "has_one_rate": has_one_rate(report),
        "intervals": plots.interval_plot(models),
        "budgets": plots.budget_plot(models, float((report["budget"] or {}).get("max_usd", 0))),
        "grid": plots.grid(
            list(map(_apart_if_superseded, corrected.every)),
            models=[model["model"] for model in models],
            limit=MOST_ROWS,
            corrected=changed,
        ),
    }


def _apart_if_superseded(row: Row) -> Row:
    """Give the attempts on an earlier statement a line of their own in the grid."""
    if row.outcome == State.SUPERSEDED:
        return replace(row, problem=f"{row.problem}, before its amendment")
    return row


def report_page(campaign: Campaign, report: Report) -> str:
    return templates().get_template("report.html").render(parts=report_parts(campaign, report))


def combined_page(report: CombinedReport) -> str:
    return (
        templates()
        .get_template("combined.html")
        .render(blocks=list(combined_blocks(report, MOST_ROWS)))
    )
