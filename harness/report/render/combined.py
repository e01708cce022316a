"""The report of several campaigns as blocks."""

from collections.abc import Iterator

from harness.inputs.quantities import show_count
from harness.records.report import CombinedReport, SolvedProblem
from harness.report.render.blocks import (
    Block,
    Heading,
    Note,
    Table,
    cost_in_words,
    section,
    table_of,
)
from harness.report.render.columns import COMBINED_COLUMNS, COMBINED_CUTOFF_COLUMNS
from harness.report.render.document import after_cutoff_table, headline


def combined_blocks(report: CombinedReport, most_rows: int) -> Iterator[Block]:
    for title, reports in (("Scores", report["scores"]), ("Not a score", report["not_scores"])):
        if reports:
            yield Heading(title, level=1)
        for each in reports:
            yield Heading(each["name"])
            yield from headline(each)
            yield from after_cutoff_table(each["models"], most_rows)
    yield Heading("All attempts together: not a score", level=1)
    columns = list(COMBINED_COLUMNS)
    if any(model["after_cutoff"] for model in report["models"]):
        columns += COMBINED_CUTOFF_COLUMNS
    yield table_of(columns, report["models"])
    yield Note(
        f"In all, with any retired problems and superseded attempts, they cost {cost_in_words(report['spent'])}."
    )
    for model in report["models"]:
        unsolved = model["unsolved"]
        attempts = show_count(unsolved["attempts"], "attempt")
        problems = show_count(unsolved["problems"], "unsolved problem")
        yield Note(f"{model['model']}: {attempts} on the {problems}.")
    solved = [
        [name, model["model"], f"{each['solved']} of {each['attempts']}", _standing(each)]
        for model in report["models"]
        for name, each in model["solved_problems"].items()
    ]
    table = Table(["Problem", "Model", "Solves", "Standing"], solved, numeric=(2,))
    yield from section("Solved problems", table, most_rows)


def _standing(problem: SolvedProblem) -> str:
    if problem["verified"]:
        return "verified"
    return "reported, not verified"
