"""The ASyMOB track."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.inputs.quantities import show_count
from harness.interfaces.track_reporting import Exporter, ReportRules, Tables
from harness.interfaces.track_sets import Generator, Importer, ImportRequest, Screened, SetRules
from harness.ledger import Ledger
from harness.progress import announce
from harness.records.imported import Imported
from harness.records.model import ModelSpec
from harness.records.outcomes import Outcome
from harness.records.problem import ProblemSet
from harness.records.report import ModelFigures, TrackFigures
from harness.records.rows import Campaign, Row
from harness.records.setup import Setup
from harness.report.figures.models import grouped
from harness.report.figures.responses import Responses
from harness.report.render.blocks import fraction, fraction_if_any, interval, points
from harness.tracks import asymob
from harness.tracks.asymob import ORIGINAL, REDRAWN
from harness.tracks.asymob.seeds import by_seed, paired_drop, seed_rate, variance_within
from harness.tracks.questions import QuestionTrack


@dataclass(frozen=True)
class AsymobOptions:
    seed: int
    seed_file: Path | None
    check: bool
    sample: int | None
    """The most variants to keep of each seed and family."""


def _import(request: ImportRequest) -> Imported:
    from harness.tracks.asymob.data import import_asymob, retire_wrong_items

    request.refuse_shares()
    imported = import_asymob(request.only_source())

    def confirm() -> None:
        announce(
            f"Checking {show_count(len(imported.problems), 'answer')}. --no-confirm skips this."
        )
        retire_wrong_items(imported)
        wrong = [problem.id for problem in imported.problems if problem.retired]
        if wrong:
            announce(f"Retired as wrong: {len(wrong):,} of them, such as {', '.join(wrong[:10])}.")

    if request.confirm:
        imported.confirm = confirm
    return imported


def _generate(options: AsymobOptions) -> Imported:
    from harness.tracks.asymob.data import generate_asymob

    if options.check:
        announce("Checking every variant, which takes minutes. --no-check skips this.")
    return generate_asymob(
        options.seed_file, options.seed, check=options.check, sample=options.sample
    )


class _Sets(SetRules):
    def importers(self) -> Mapping[str, Importer]:
        return {asymob.TRACK: _import}

    def generators(self) -> Mapping[str, Generator[Any]]:
        return {asymob.TRACK: Generator(AsymobOptions, _generate)}

    def screen(self, problems: ProblemSet, setup: Setup) -> list[Screened]:
        from harness.tracks.asymob.data import findings

        return [
            Screened(
                problem.id,
                why if verdict == "wrong" else None,
                {verdict: why} if verdict == "unchecked" else {},
            )
            for problem, (verdict, why) in zip(
                problems.problems, findings(problems.problems), strict=True
            )
        ]


class _Reporting(ReportRules):
    def tables(self, model: ModelFigures) -> Tables:
        rows = [
            {
                "Family": name,
                "Correct": fraction(each),
                "Drop": _drop_in_words(each),
                "Undecided": str(each["undecided"]),
            }
            for name, each in model["track"]["families"].items()
        ]
        within = model["track"]["variance"]
        spread = {"Seeds": str(within["seeds"]), "With mixed results": str(within["mixed"])}
        spreads = [spread | {"Mean variance": f"{within['mean']:.3f}"}] if within["seeds"] else []
        return {"By family": rows, f"Within a seed, over {REDRAWN}": spreads}

    def exporters(self) -> Mapping[str, Exporter]:
        return {"pipeline-results": _export_results}


def _export_results(ledger: Ledger, campaign: str) -> str:
    from harness.tracks.asymob.pipeline import pipeline_results

    return pipeline_results(Responses(ledger, campaign))


class AsymobTrack(QuestionTrack):
    name = asymob.TRACK
    sets = _Sets()
    reporting = _Reporting()
    instruction = (
        'End your response with "The final answer is:" and then, on a new line, the answer as one LaTeX expression '
        "between $$ and $$. Write nothing after it."
    )
    needs_stored_answers = True

    def figures(self, campaign: Campaign, model: ModelSpec, rows: list[Row]) -> TrackFigures:
        families = grouped(rows, lambda row: campaign.labels_of(row.problem).get("family", ""))
        originals = by_seed(campaign, families.get(ORIGINAL, ()))

        def against_originals(some: list[Row]) -> TrackFigures:
            seeds = by_seed(campaign, some)
            undecided = sum(row.outcome == Outcome.UNDECIDED for row in some)
            return {**seed_rate(seeds), **paired_drop(originals, seeds), "undecided": undecided}

        return {
            "mode": model.mode or "neither",
            "all": seed_rate(by_seed(campaign, rows)),
            "originals": seed_rate(originals),
            "variance": variance_within(by_seed(campaign, families.get(REDRAWN, ()))),
            "variants": against_originals(
                [row for name, each in families.items() if name != ORIGINAL for row in each]
            ),
            "families": {
                name: against_originals(families[name]) for name in sorted(families, key=_in_order)
            },
            "symbolic_correct": sum(row.facts.symbolic is True for row in rows),
            "numeric_correct": sum(row.facts.numeric is True for row in rows),
        }

    def headline(self, model: ModelFigures) -> dict[str, str]:
        own = model["track"]
        return {
            "Correct": fraction_if_any(model),
            "95% interval": interval(own["all"]),
            "Originals": fraction_if_any(own["originals"]),
            "Variants": fraction_if_any(own["variants"]),
            "Drop": _drop_in_words(own["variants"]),
        }


def _drop_in_words(figures: TrackFigures) -> str:
    ends = figures["drop_interval"]
    return points(figures["drop"]) + (
        f" ({100 * ends[0]:.0f} to {100 * ends[1]:.0f})" if ends else ""
    )


def _in_order(family: str) -> tuple[bool, str]:
    return family != ORIGINAL, re.sub(r"\d+", lambda digits: digits[0].zfill(3), family)


TRACK = AsymobTrack()
