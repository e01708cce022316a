"""The figures that only one track has. docs/tracks.md defines each."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from harness.graders.rubrics import RUBRICS, Rubric
from harness.ledger import Outcome
from harness.report.figures import grouped, rate
from harness.report.graded import BEFORE_CUTOFF, FIXED, RECOGNISED, STATED, UNGRADED
from harness.report.rows import Campaign, Row
from harness.report.statistics import kappa
from harness.tracks.asymob import ORIGINAL
from harness.tracks.grades import standings
from harness.tracks.idm import ILL_DEFINED
from harness.tracks.scinovelty import TIERS

Figures = dict[str, Any]


def track_figures(campaign: Campaign, model: dict[str, Any], rows: list[Row], problems: dict[str, Any]) -> Figures:
    def by_label(name: str) -> dict[str, list[Row]]:
        return grouped(rows, lambda row: problems[row.problem].get("labels", {}).get(name, ""))

    if campaign.track == "asymob":
        return {"mode": model.get("mode") or "neither", **_asymob(rows, by_label("family"))}
    if campaign.track == "scinovelty":
        return _scinovelty(by_label("tier")) | {"twins": _twins(campaign, rows, problems, "linked_item")}
    if campaign.track == "idm":
        kinds = by_label("kind")
        flawed = kinds.pop(ILL_DEFINED, [])
        categories = grouped(flawed, lambda row: [*problems[row.problem].get("topics", ()), "unknown"][0])
        sound = rate([row for each in kinds.values() for row in each])
        return _stages(flawed) | {"well_defined": sound, "categories": {k: _stages(v) for k, v in categories.items()}}
    if campaign.track == "lean":
        failed = [row for row in rows if "lemmas" in row.facts and not row.solved]
        lemmas = {row.attempt: row.facts["lemmas"] for row in failed if row.facts["lemmas"]}
        progress = _marks(RUBRICS["lean"], failed, sum(not row.facts.get("marks") for row in failed))
        return {
            "summaries": len(failed),
            "lemmas": lemmas,
            **progress,
            "twins": _twins(campaign, rows, problems, "twin_of"),
        }
    if campaign.track in RUBRICS:
        ended = [row for row in rows if row.has_ended]
        return _marks(RUBRICS[campaign.track], ended, sum(row.outcome == UNGRADED for row in rows))
    return {}


def _share(part: float, whole: int) -> float | None:
    return round(part / whole, 6) if whole else None


def _asymob(rows: list[Row], families: dict[str, list[Row]]) -> Figures:
    def in_order(family: str) -> tuple[bool, str]:
        return family != ORIGINAL, re.sub(r"\d+", lambda digits: digits[0].zfill(3), family)

    def against_originals(some: list[Row]) -> Figures:
        own, originals = rate(some), rate(families.get(ORIGINAL, ()))
        drop = round(originals["rate"] - own["rate"], 6) if some and originals["planned"] else None
        return own | {"drop": drop, "undecided": sum(row.outcome == Outcome.UNDECIDED for row in some)}

    return {
        "originals": rate(families.get(ORIGINAL, ())),
        "variants": against_originals([row for name, each in families.items() if name != ORIGINAL for row in each]),
        "families": {name: against_originals(families[name]) for name in sorted(families, key=in_order)},
        **{f"{way}_correct": sum(row.facts.get(way) is True for row in rows) for way in ("symbolic", "numeric")},
    }


def _scinovelty(tiers: dict[str, list[Row]]) -> Figures:
    counted = {tier: [row for row in tiers[tier] if row.outcome != BEFORE_CUTOFF] for tier in TIERS if tier in tiers}
    return {
        "tiers": {tier: rate(rows) for tier, rows in counted.items()},
        "before_cutoff": sum(len(tiers[tier]) - len(rows) for tier, rows in counted.items()),
    }


def _twins(campaign: Campaign, rows: list[Row], problems: dict[str, Any], link: str) -> Figures | None:
    """Each item's rate less its disguised twin's."""
    linked = {name: item for name, problem in problems.items() if (item := problem.get("labels", {}).get(link))}
    by_problem = grouped(rows if linked else (), lambda row: row.problem)
    pairs = [
        {
            "item": item,
            "twin": twin,
            "item_rate": rate(by_problem[item])["rate"],
            "twin_rate": rate(by_problem[twin])["rate"],
        }
        for twin, name in linked.items()
        if (item := campaign.aliases.get(name, name)) in by_problem and twin in by_problem
    ]
    if not pairs:
        return None
    return {"gap": round(fmean(each["item_rate"] - each["twin_rate"] for each in pairs), 6), "pairs": pairs}


def _stages(rows: Sequence[Row]) -> Figures:
    """Shares of all planned attempts. An early exit counts as recognised."""
    counts, planned = Counter(row.outcome for row in rows), len(rows)
    return {
        "planned": planned,
        "ungraded": counts[UNGRADED],
        "final_answer": _share(counts[STATED], planned),
        "overall": _share(counts[STATED] + counts[FIXED], planned),
        "recognition": _share(counts[STATED] + counts[FIXED] + counts[RECOGNISED], planned),
        "abstention_gap": _share(counts[FIXED], planned),
        "handling_gap": _share(counts[RECOGNISED], planned),
    }


def _marks(rubric: Rubric, ended: Sequence[Row], ungraded: int) -> Figures:
    """An attempt that ended with nothing to grade scores zero."""
    final, triaged = ([marks for row in ended if (marks := row.facts.get(key))] for key in ("marks", "triage"))
    return {
        "graded": len(final),
        "ungraded": ungraded,
        "out_of": rubric.most,
        "mean_score": _share(sum(map(rubric.score, final)), len(ended) - ungraded),
        "parts": {part: _share(sum(marks[part] for marks in final), len(ended) - ungraded) for part in rubric.parts},
        "overclaim_rate": _share(sum(marks["false_claim"] for marks in final), len(final)),
        "triage": {"labelled": len(triaged), "mean_score": _share(sum(map(rubric.score, triaged)), len(triaged))},
    }


def grading_figures(campaign: Campaign, rows: Sequence[Row]) -> Figures:
    """Who graded, how well they agreed, and what judges cost. That cost is in no contestant's."""
    errands = {event.data["errand"]: event.data for event in campaign.registration.of_kind("judged")}
    if not (events := campaign.registration.of_kind("graded")):
        return {"judges": list(errands.values()), "grading": None}
    rubric, found = RUBRICS[campaign.track], standings(campaign.registration, campaign.json)
    each = [found[row.attempt] for row in rows]
    pairs = [list(standing.graders.values()) for standing in each if len(standing.graders) == 2]
    scores = [(rubric.score(a), rubric.score(b)) for a, b in pairs]
    grading = {
        "graders": sorted({event.data["by"].casefold(): event.data["by"] for event in events}.values()),
        "graded_once": sum(len(standing.graders) == 1 for standing in each),
        "graded_twice": len(pairs),
        "same_score": _share(sum(a == b for a, b in scores), len(pairs)),
        "kappa": kappa(scores),
        "same_verdict": _share(
            sum(rubric.passes(a) == rubric.passes(b) for a, b in pairs), len(pairs) * bool(rubric.pass_mark)
        ),
        "in_dispute": sum(standing.is_disputed and not standing.adjudicated for standing in each),
        "adjudicated": sum(bool(standing.adjudicated) for standing in each),
    }
    return {"judges": list(errands.values()), "grading": grading}
