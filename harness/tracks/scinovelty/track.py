"""The SciNovelty track."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness.files import JsonObject
from harness.interfaces.track_reporting import ReportRules, Tables
from harness.interfaces.track_sets import Generator, Importer, ImportRequest, Screened, SetRules
from harness.records.grades import model_labels, settled
from harness.records.imported import Imported
from harness.records.model import ModelSpec
from harness.records.outcomes import Outcome, State
from harness.records.problem import Problem, ProblemSet
from harness.records.report import ModelFigures, Report, TrackFigures
from harness.records.rows import Campaign, Row
from harness.records.setup import Setup
from harness.report.figures.models import grouped, rate
from harness.report.render.blocks import fraction_if_any, points
from harness.tracks import scinovelty
from harness.tracks.questions import QuestionGrading, QuestionTrack
from harness.tracks.scinovelty import COMPETITION, NONSENSE, TIERS
from harness.tracks.twins import twin_figures, twin_tables

_WHICH_COUNT = "An item's `set_on` must be later than the `training_cutoff` in the model's file."


@dataclass(frozen=True)
class SciNoveltyOptions:
    seed: int
    count: int
    papers: Path | None


@dataclass(frozen=True)
class LeanItemOptions:
    seed: int
    count: int


def _import(request: ImportRequest) -> Imported:
    from harness.tracks.scinovelty.data import import_scinovelty

    request.refuse_shares()
    return import_scinovelty(request.only_source())


def _generate(options: SciNoveltyOptions) -> Imported:
    from harness.tracks.scinovelty.data import generate_scinovelty

    return generate_scinovelty(options.seed, options.count, options.papers)


def _generate_in_lean(options: LeanItemOptions) -> Imported:
    from harness.tracks.scinovelty.in_lean import generate_lean

    return generate_lean(options.seed, options.count)


class _Sets(SetRules):
    def importers(self) -> Mapping[str, Importer]:
        return {scinovelty.TRACK: _import}

    def generators(self) -> Mapping[str, Generator[Any]]:
        return {
            scinovelty.TRACK: Generator(SciNoveltyOptions, _generate),
            "lean": Generator(LeanItemOptions, _generate_in_lean),
        }

    def screen(self, problems: ProblemSet, setup: Setup) -> list[Screened]:
        from harness.tracks.scinovelty.data import self_test

        return self_test(problems.problems)


class _Grading(QuestionGrading):
    judge_routine = "judge-declines"

    def judge_of(self, row: Row) -> str:
        """Only a model judge settles what the grader left undecided."""
        return "model" if row.outcome == Outcome.UNDECIDED else super().judge_of(row)

    def graded_rows(self, campaign: Campaign) -> list[Row]:
        """A competition item counts only if it is known to have been set after the model's training."""
        cutoffs = {model.name: model.training_cutoff for model in campaign.settings.models}

        def counts(row: Row) -> bool:
            labels = campaign.labels_of(row.problem)
            if labels.get("tier") != COMPETITION or not row.has_ended:
                return True
            day = labels.get("set_on")
            cutoff = cutoffs[row.model]
            return bool(day and cutoff and day[: len(cutoff)] > cutoff[: len(day)])

        labels = model_labels(campaign.registration)
        return [
            replace(
                row,
                outcome=settled(row.outcome, labels.get(row.attempt))
                if counts(row)
                else State.BEFORE_CUTOFF,
            )
            for row in campaign.rows
        ]

    def is_for_a_judge(self, problem: Problem, outcome: str | None) -> bool:
        return outcome == Outcome.UNDECIDED and problem.private.get("verification") == "ill_posed"

    def material_for_a_judge(self, problem: Problem, texts: Mapping[str, str]) -> JsonObject:
        return {"problem": problem.statement, "response": texts["response"]}


class _Reporting(ReportRules):
    has_one_rate = False

    def notes(self, report: Report) -> Iterable[str]:
        for model in report["models"]:
            undecided = model["track"]["undecided_nonsense"]
            if undecided:
                yield f"{model['model']}: replies to nonsense that wait for `erdos judge`: {undecided}."
            labelled = model["track"]["model_labelled"]
            if labelled:
                yield f"{model['model']}: replies to nonsense that are model-labelled: {labelled}."
            left_out = model["track"]["before_cutoff"]
            if left_out:
                yield f"{model['model']}: competition attempts that do not count: {left_out}. {_WHICH_COUNT}"

    def tables(self, model: ModelFigures) -> Tables:
        return twin_tables(model["track"]["twins"])


class SciNoveltyTrack(QuestionTrack):
    name = scinovelty.TRACK
    sets = _Sets()
    grading = _Grading()
    reporting = _Reporting()
    instruction = (
        'End your response with "The final answer is:" and then one number. If the question has no answer, say so '
        "there instead."
    )
    needs_stored_answers = True

    def figures(self, campaign: Campaign, model: ModelSpec, rows: list[Row]) -> TrackFigures:
        tiers = grouped(rows, lambda row: campaign.labels_of(row.problem).get("tier", ""))
        kept = {
            tier: [row for row in tiers[tier] if row.outcome != State.BEFORE_CUTOFF]
            for tier in TIERS
            if tier in tiers
        }
        labels = model_labels(campaign.registration)
        return {
            "undecided_nonsense": sum(
                row.outcome == Outcome.UNDECIDED for row in tiers.get(NONSENSE, ())
            ),
            "model_labelled": sum(row.attempt in labels for row in rows),
            "tiers": {tier: rate(each) for tier, each in kept.items()},
            "before_cutoff": sum(len(tiers[tier]) - len(each) for tier, each in kept.items()),
            "twins": twin_figures(campaign, rows, "linked_item"),
        }

    def headline(self, model: ModelFigures) -> dict[str, str]:
        own = model["track"]
        columns = {TIERS[tier]: fraction_if_any(figures) for tier, figures in own["tiers"].items()}
        return columns | {"Twin gap": points(own["twins"]["gap"] if own["twins"] else None)}


TRACK = SciNoveltyTrack()
