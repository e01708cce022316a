"""Rows as people's grades and a judge's labels leave them. No verdict of a kernel or a grader changes here."""

from dataclasses import replace
from typing import Any

from harness.graders.rubrics import RUBRICS, Rubric
from harness.ledger import Outcome
from harness.report.rows import Campaign, Row
from harness.tracks.grades import Standing, model_labels, standings
from harness.tracks.scinovelty import COMPETITION

UNGRADED, GRADED, BEFORE_CUTOFF = "ungraded", "graded", "before_cutoff"
STATED, FIXED, RECOGNISED, MISSED = "stated", "fixed", "recognised", "missed"
_BY_STAGE = {"statement": STATED, "fixing": FIXED, "recognition": RECOGNISED, None: MISSED}


def graded_rows(campaign: Campaign) -> list[Row]:
    registration, rows = campaign.registration, campaign.rows
    labels = model_labels(registration, campaign.json)
    if campaign.track == "scinovelty":
        return _within_cutoffs(campaign)
    if campaign.track == "idm":
        staged = {attempt: _BY_STAGE[label["stage"]] for attempt, label in labels.items()}
        return [
            replace(r, outcome=staged.get(r.attempt, UNGRADED)) if r.outcome == Outcome.ANSWERED else r for r in rows
        ]
    found = standings(registration, campaign.json)
    if campaign.track not in RUBRICS or (campaign.track == "lean" and not (found or labels)):
        return rows
    return [_graded(row, RUBRICS[campaign.track], found[row.attempt], labels.get(row.attempt)) for row in rows]


def _graded(row: Row, rubric: Rubric, standing: Standing, triage: dict[str, Any] | None) -> Row:
    marks, outcome = standing.final, row.outcome
    if outcome == Outcome.ANSWERED and marks is None:
        outcome = UNGRADED
    elif outcome == Outcome.ANSWERED and marks:
        outcome = GRADED if rubric.pass_mark is None else Outcome.CORRECT if rubric.passes(marks) else Outcome.WRONG
    return replace(row, outcome=outcome, facts=row.facts | {"marks": marks, "triage": triage})


def _within_cutoffs(campaign: Campaign) -> list[Row]:
    """A competition item counts only if it is known to have been set after the model's training."""
    cutoffs = {model["name"]: model.get("training_cutoff") for model in campaign.settings["models"]}
    labels = {name: problem.get("labels", {}) for name, problem in campaign.outline().items()}

    def counts(row: Row) -> bool:
        if labels[row.problem].get("tier") != COMPETITION or not row.has_ended:
            return True
        day, cutoff = labels[row.problem].get("set_on"), cutoffs[row.model]
        return bool(day and cutoff and day[: len(cutoff)] > cutoff[: len(day)])

    return [row if counts(row) else replace(row, outcome=BEFORE_CUTOFF) for row in campaign.rows]
