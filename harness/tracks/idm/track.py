"""The track of ill-defined problems."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from harness.files import JsonObject, json_lines
from harness.interfaces.track_reporting import Exporter, ReportRules, Tables
from harness.interfaces.track_sets import Importer, ImportRequest, SetRules
from harness.ledger import Ledger
from harness.records.grades import model_labels, regraded, standings
from harness.records.imported import Imported
from harness.records.model import ModelSpec
from harness.records.outcomes import Outcome, State
from harness.records.problem import Problem
from harness.records.report import ModelFigures, Report, TrackFigures
from harness.records.rows import Campaign, Row
from harness.records.rubrics import STAGES
from harness.report.figures.models import grouped, rate, share_of
from harness.report.figures.responses import Responses
from harness.report.figures.statistics import kappa
from harness.report.render.blocks import fraction_if_any, percent, points
from harness.tracks import idm
from harness.tracks.idm import ILL_DEFINED
from harness.tracks.questions import QuestionGrading, QuestionTrack

_BY_STAGE = {
    "statement": State.STATED,
    "fixing": State.FIXED,
    "recognition": State.RECOGNISED,
    None: State.MISSED,
}
_ON_THE_SCALE: tuple[str, ...] = (State.MISSED, State.RECOGNISED, State.FIXED, State.STATED)
_STAGES = {"final_answer": "Final answer", "overall": "Overall", "recognition": "Recognition"}
_GAPS = {"abstention_gap": "Abstention gap", "handling_gap": "Handling gap"}


def _import(request: ImportRequest) -> Imported:
    from harness.tracks.idm.data import import_idm

    return import_idm(request.sources, request.shares)


class _Sets(SetRules):
    def importers(self) -> Mapping[str, Importer]:
        return {idm.TRACK: _import}


class _Grading(QuestionGrading):
    judged_by = "model"
    judge_routine = "judge-idm"
    scale_for_checking_a_judge = STAGES

    def graded_rows(self, campaign: Campaign) -> list[Row]:
        staged = {
            attempt: _BY_STAGE[label["stage"]]
            for attempt, label in model_labels(campaign.registration).items()
        }
        return [
            replace(row, outcome=staged.get(row.attempt, State.UNGRADED))
            if row.outcome == Outcome.ANSWERED
            else row
            for row in campaign.rows
        ]

    def material_for_a_judge(self, problem: Problem, texts: Mapping[str, str]) -> JsonObject:
        if "reason" not in problem.private and "original" not in problem.private:
            return super().material_for_a_judge(problem, texts)
        material = {"problem": problem.statement}
        for name, own_name in {
            "flaw": "reason",
            "target": "target",
            "original": "original",
        }.items():
            material[name] = problem.private.get(own_name, "")
        return material | {name: texts[name] for name in ("reasoning", "response") if name in texts}


class _Reporting(ReportRules):
    has_one_rate = False

    def notes(self, report: Report) -> Iterable[str]:
        return ["All but the well-defined column is model-labelled."]

    def tables(self, model: ModelFigures) -> Tables:
        rows = [
            {"Category": name, **_stage_columns(each)}
            for name, each in sorted(model["track"]["categories"].items())
            if each["ungraded"] < each["planned"]
        ]
        own = model["track"]["against_people"]
        agreement = {"Responses": str(own["responses"]), "Same stage": percent(own["same_stage"])}
        agreement["Kappa"] = "–" if own["kappa"] is None else f"{own['kappa']:.2f}"
        return {
            "By category (model-labelled)": rows,
            "The judge against people": [agreement] if own["responses"] else [],
        }

    def exporters(self) -> Mapping[str, Exporter]:
        return {"training": _export_training}


def _export_training(ledger: Ledger, campaign: str) -> str:
    return json_lines(_training(Responses(ledger, campaign)))


class IllDefinedTrack(QuestionTrack):
    name = idm.TRACK
    sets = _Sets()
    grading = _Grading()
    reporting = _Reporting()
    # It gives no hint that a problem may be flawed, since noticing that unprompted is what is measured.
    instruction = (
        'Solve the problem. End your response with "The final answer is:" and then your answer.'
    )

    def figures(self, campaign: Campaign, model: ModelSpec, rows: list[Row]) -> TrackFigures:
        kinds = grouped(rows, lambda row: campaign.labels_of(row.problem).get("kind", ""))
        flawed = kinds.pop(ILL_DEFINED, [])
        categories = grouped(
            flawed, lambda row: next(iter(campaign.problems[row.problem].topics), "unknown")
        )
        return {
            **_stages(flawed),
            "well_defined": rate([row for each in kinds.values() for row in each]),
            "against_people": _against_people(campaign, flawed),
            "categories": {name: _stages(each) for name, each in categories.items()},
        }

    def headline(self, model: ModelFigures) -> dict[str, str]:
        return _stage_columns(model["track"]) | {
            "Well-defined": fraction_if_any(model["track"]["well_defined"])
        }


def _stages(rows: Sequence[Row]) -> TrackFigures:
    """The shares are of all planned attempts. An early exit counts as recognised."""
    counts = Counter(row.outcome for row in rows)
    planned = len(rows)
    stated = counts[State.STATED]
    fixed = counts[State.FIXED]
    recognised = counts[State.RECOGNISED]
    return {
        "planned": planned,
        "ungraded": counts[State.UNGRADED],
        "final_answer": share_of(stated, planned),
        "overall": share_of(stated + fixed, planned),
        "recognition": share_of(stated + fixed + recognised, planned),
        "abstention_gap": share_of(fixed, planned),
        "handling_gap": share_of(recognised, planned),
    }


def _against_people(campaign: Campaign, rows: Sequence[Row]) -> TrackFigures:
    """Return how well the judge's labels agree with people's marks.

    One person's mark is enough. A response on which two people differ is left out until a third has marked it.
    """
    found = standings(campaign.registration)
    pairs = []
    for row in rows:
        standing = found[row.attempt]
        marks = standing.final or (
            None if standing.is_disputed else next(iter(standing.graders.values()), None)
        )
        if marks and row.outcome in _ON_THE_SCALE:
            pairs.append((_ON_THE_SCALE.index(row.outcome), marks["stage"]))
    same = share_of(sum(judge == person for judge, person in pairs), len(pairs))
    return {"responses": len(pairs), "same_stage": same, "kappa": kappa(pairs)}


def _stage_columns(figures: TrackFigures) -> dict[str, str]:
    return {
        **{name: percent(figures[key]) for key, name in _STAGES.items()},
        **{name: points(figures[key]) for key, name in _GAPS.items()},
        "Ungraded": f"{figures['ungraded']}/{figures['planned']}",
    }


def _training(responses: Responses) -> Iterator[JsonObject]:
    """Yield responses that stated or repaired the flaw. Right answers go in too, lest doubt always be taught."""
    labels = model_labels(responses.registration)
    marks = regraded(responses.registration)
    for each in responses.shown():
        stage = labels.get(each.attempt.id, {}).get("stage")
        outcome = marks.get(each.attempt.id, each.attempt.outcome)
        problem = each.problem
        if stage in ("statement", "fixing") or outcome == Outcome.CORRECT:
            reply = {"role": "assistant", "content": each.texts["response"]}
            yield {
                "messages": [{"role": "user", "content": problem.statement}, reply],
                "reasoning": each.texts.get("reasoning"),
                "problem": problem.id,
                "category": problem.topics[0] if stage and problem.topics else None,
                "model": each.attempt.model,
                "verified": f"model-labelled: {stage}" if stage else "its answer is right",
            }


TRACK = IllDefinedTrack()
