"""A report as blocks."""

from collections.abc import Iterator

from harness.files import JsonObject
from harness.inputs.quantities import show_count, show_duration
from harness.interfaces.registries import track_named
from harness.records.campaign_events import Retired
from harness.records.outcomes import Outcome
from harness.records.report import Lineage, ModelFigures, Report, Solve
from harness.report.render.amendments import amendment_notes, amendment_table
from harness.report.render.blocks import (
    Block,
    Column,
    Heading,
    Note,
    Table,
    cost_in_words,
    counted,
    fraction,
    interval,
    percent,
    section,
    table_of,
    usd,
)
from harness.report.render.columns import PROOF_COLUMNS, SOLVE_COLUMNS
from harness.report.render.dates import date_notes
from harness.report.render.reviews import campaign_review_blocks
from harness.report.render.track_blocks import (
    has_one_rate,
    headline_cells,
    track_details,
    track_notes,
)

_MOST_FLAGS = 20
_CLOCKS = {"max_working_time": "working time", "max_time": "wall time"}
_LINEAGE_COLUMNS: list[Column[Lineage]] = [
    Column("Attempt", lambda line: line["attempt"], is_numeric=False),
    Column("Continues", lambda line: line["parent"], is_numeric=False),
    Column("Cost before", lambda line: cost_in_words(line["earlier"])),
    Column("In all", cost_in_words),
]


def budget_in_words(budget: JsonObject) -> str:
    clocks = [
        f"{show_duration(budget[key])} {name}" for key, name in _CLOCKS.items() if budget[key]
    ]
    times = show_count(budget["attempts"], "attempt")
    return (
        f"{', '.join([usd(budget['max_usd']), *clocks])} for each attempt; {times} for each problem"
    )


def report_blocks(report: Report, most_rows: int) -> Iterator[Block]:
    """Long tables stop at `most_rows`, and say so."""
    yield Heading(f"{report['name']}: {'score' if report['is_score'] else 'not a score'}", 1)
    yield from headline(report)
    yield from details(report, most_rows)
    yield from provenance(report)


def headline(report: Report) -> Iterator[Block]:
    models = report["models"]
    track = track_named(report["track"])
    if report["budget"]:
        size = show_count(report["set"]["size"], "problem")
        yield Note(f"Set {report['set']['name']} ({size}). {budget_in_words(report['budget'])}.")
    prompt = report["prompt"]
    if prompt:
        yield Note(f"The prompts were changed by {prompt['name']} ({prompt['hash'][:12]}).")
    yield from (Note(f"Not a score: {reason}", "warning") for reason in report["not_a_score"])
    for flag in report["flags"][:_MOST_FLAGS]:
        yield Note(f"For review, {flag['attempt']}: {flag['message']}", "warning")
    more = len(report["flags"][_MOST_FLAGS:])
    if more:
        yield Note(
            f"For review: {more} more, which the report lists with --format json.", "warning"
        )
    rows = [headline_cells(track, model) for model in models]
    header = list(rows[0])
    yield Table(header, [list(row.values()) for row in rows], numeric=range(1, len(header)))
    yield from _cost_notes(report)
    yield from amendment_notes(report["amendments"])
    yield from track_notes(track, report)
    for before in report["before_corrections"] or ():
        yield Note(
            f"Before corrections, {before['model']}: {fraction(before)} for {cost_in_words(before)}.",
            "warning",
        )
    yield from _model_notes(models)


def _cost_notes(report: Report) -> Iterator[Block]:
    yield Note("Costs include failed attempts.", "quiet")
    spent = cost_in_words(report["spent"])
    left_out = []
    if any(each["kind"] == Retired.KIND for each in report["corrections"]):
        left_out.append("retired problems")
    if report["amendments"]:
        left_out.append("superseded attempts")
    if left_out:
        what = " and ".join(left_out).capitalize()
        yield Note(f"{what} are left out. With them, the campaign cost {spent}.")
    elif len(report["models"]) > 1:
        yield Note(f"In all, the campaign cost {spent}.")
    lineage = report["lineage"]
    if lineage:
        yield Note(f"With the attempts that these continue, the cost is {cost_in_words(lineage)}.")


def _model_notes(models: list[ModelFigures]) -> Iterator[Block]:
    for model in models:
        unknown = model["attempts_of_unknown_cost"]
        if unknown and model["metered"]:
            yield Note(
                f"The cost of {show_count(unknown, 'attempt')} of {model['model']} is unknown, and left out.",
                "warning",
            )
        abandoned = model["outcomes"].get(Outcome.ABANDONED)
        if abandoned:
            text = f"{abandoned} of {model['model']}'s attempts were abandoned by the operator, and count as unsolved."
            yield Note(text, "warning")
        helper = model["helper_model"]
        if helper:
            yield Note(f"The helpers of {model['model']} ran on {helper}, whose cost is included.")
        gave_up = model["attempts_that_gave_up"]
        if gave_up:
            yield Note(
                f"In {gave_up} of its attempts, {model['model']} gave up and was told to go on."
            )
        others = model["other_campaigns"]
        if others:
            yield Note(
                f"Other campaigns that ran {model['model']} on this set: {len(others)} ({', '.join(others[:10])})."
            )


def details(report: Report, most_rows: int) -> Iterator[Block]:
    models = report["models"]
    track = track_named(report["track"])
    yield Heading("Outcomes")
    yield _outcomes(models, has_submissions=track.reporting.has_submissions)
    yield from track_details(track, report, most_rows)
    if track.reporting.has_submissions:
        yield from section("Solves", _solves(models), most_rows)
        yield from campaign_review_blocks(report, most_rows)
    lineage = report["lineage"]
    if lineage:
        yield from section("Lineage", table_of(_LINEAGE_COLUMNS, lineage["attempts"]), most_rows)
    elif has_one_rate(report):
        yield from _rates(report, most_rows)
    yield from amendment_table(report["amendments"], most_rows)
    corrections = [[each["kind"], _subject(each), each["reason"]] for each in report["corrections"]]
    yield from section("Corrections", Table(["Kind", "What", "Why"], corrections), most_rows)


def _outcomes(models: list[ModelFigures], *, has_submissions: bool) -> Table:
    columns: list[Column[ModelFigures]] = [
        Column("Model", lambda model: model["model"], is_numeric=False),
        Column("Outcomes", lambda model: counted(model["outcomes"]), is_numeric=False),
    ]
    if has_submissions:
        columns.append(
            Column(
                "Rejected submissions", lambda model: counted(model["rejections"]), is_numeric=False
            )
        )
    columns += [
        Column("Working", lambda model: show_duration(model["working_seconds"])),
        Column("Wall", lambda model: show_duration(model["wall_seconds"])),
        Column("Checker", lambda model: show_duration(model["checker_seconds"])),
    ]
    return table_of(columns, models)


def _solves(models: list[ModelFigures]) -> Table:
    solves = [solve for model in models for solve in model["solves"]]
    solver = {solve["attempt"]: model["model"] for model in models for solve in model["solves"]}
    columns: list[Column[Solve]] = [
        Column("Attempt", lambda solve: solve["attempt"], is_numeric=False),
        Column("Problem", lambda solve: solve["problem"], is_numeric=False),
        Column("Model", lambda solve: solver[solve["attempt"]], is_numeric=False),
        *SOLVE_COLUMNS,
    ]
    if any(model["proved"] or model["disproved"] for model in models):
        columns += PROOF_COLUMNS
    return table_of(columns, solves)


def _rates(report: Report, most_rows: int) -> Iterator[Block]:
    models = report["models"]
    ks = models[0]["pass_at_k"]
    if len(ks) > 1 and not report["reported_by"]:
        rows = [[m["model"], *map(percent, m["pass_at_k"].values())] for m in models]
        yield from section(
            "Chance of a solve in k attempts",
            Table(["Model", *(f"pass@{k}" for k in ks)], rows, range(1, 20)),
            most_rows,
        )
        cells = [
            [name, *("{solved} of {attempts}".format(**each) for each in counts.values())]
            for name, counts in report["problems"].items()
        ]
        yield from section(
            "By problem",
            Table(["Problem", *(m["model"] for m in models)], cells, range(1, 99)),
            most_rows,
        )
    topics = [
        [topic, *(fraction(m["topics"][topic]) for m in models)] for topic in models[0]["topics"]
    ]
    yield from section(
        "By topic", Table(["Topic", *(m["model"] for m in models)], topics, range(1, 99)), most_rows
    )
    yield from after_cutoff_table(models, most_rows)
    pairs = [
        [
            *c["models"],
            f"{100 * c['difference']:+.1f} points",
            *map(str, c["better"]),
            f"{c['p_value']:.3f}",
        ]
        for c in report["comparisons"]
    ]
    header = ["A", "B", "A − B", "A better on", "B better on", "p"]
    yield from section("Paired by problem", Table(header, pairs, (2, 3, 4, 5)), most_rows)


def after_cutoff_table(models: list[ModelFigures], most_rows: int) -> Iterator[Block]:
    unseen = []
    for model in models:
        after = model["after_cutoff"]
        if after and after["left_out"]:
            left_out = str(len(after["left_out"]))
            unseen.append(
                [model["model"], after["cutoff"], left_out, fraction(after), interval(after)]
            )
    header = ["Model", "Cutoff", "Problems left out", "Solved", "95% interval"]
    yield from section(
        "Without problems solved in public before training",
        Table(header, unseen, (2, 3, 4)),
        most_rows,
    )


def _subject(correction: JsonObject) -> str:
    over = [
        f"{each['attempt']} now costs {cost_in_words(each)}, over the cap"
        for each in correction.get("solves_over_cap", ())
    ]
    keys = ("model", "problem", "day", "campaign", "attempt", "verdict", "ruling", "by")
    names = [correction[key] for key in keys if correction.get(key)]
    if correction.get("inconclusive"):
        names.append("the earlier verdict stands")
    return "; ".join([*names, *over])


def provenance(report: Report) -> Iterator[Block]:
    yield Heading("Record")
    if report["advisories"]:
        names = ", ".join(advisory.partition(":")[0] for advisory in report["advisories"])
        yield Note(
            f"Kernel: Lean {report['fingerprint']['lean']}, with open advisories {names}.", "quiet"
        )
    if report["set"]["is_blinded"]:
        blinded = " (blinded to protect its secrets, so it is not the set's version)"
    else:
        blinded = ""
    yield Note(f"Set hash {report['set']['hash']}{blinded}", "quiet")
    yield Note(f"Registration {report['registration']}", "quiet")
    yield Note(f"Seal {report['seal'] or '(none yet)'}", "quiet")
    yield from date_notes(report)
