"""A campaign's whole report, as the JSON that every other form is drawn from."""

from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from itertools import combinations
from typing import Any

from harness.checker.advisories import open_advisories
from harness.ledger import Ledger, Outcome
from harness.ledger.disruptions import LOST_MONEY, LOST_TIME
from harness.report.corrected import corrections, with_corrections
from harness.report.figures import compare, costs, grouped, model_figures, rate, tally
from harness.report.graded import UNGRADED, graded_rows
from harness.report.rows import Campaign, Row
from harness.report.track_figures import grading_figures, track_figures

_MOST_COMPARISONS = 45
_CHEAP_SHARE_OF_CAP = 100


def summarize(ledger: Ledger, name: str) -> dict[str, Any]:
    return summary_of(Campaign.read(ledger, name))


def summary_of(campaign: Campaign) -> dict[str, Any]:
    """`models` is as corrected. If a correction changed anything, `before_corrections` is as it ran."""
    settings, registration, problems = campaign.settings, campaign.registration, campaign.outline()
    graded, first = graded_rows(campaign), registration.events[0]
    rows = with_corrections(campaign, graded)
    by_model = grouped(rows, lambda row: row.model)
    as_run = grouped(graded if rows is not graded else (), lambda row: row.model)
    tallies = {model["name"]: tally(by_model[model["name"]]) for model in settings["models"]}
    reasons = not_a_score(campaign, rows)
    return {
        "name": registration.name,
        "track": campaign.track,
        "set": {
            "name": settings["set"]["name"],
            "hash": first.data["set_hash"],
            "size": len(settings["set"]["problems"]),
        },
        "is_score": not reasons,
        "not_a_score": reasons,
        "reported_by": settings.get("reported"),
        "registration": registration.hash,
        "registered_at": first.at,
        "seal": registration.seal,
        "harness": settings["harness"],
        "budget": settings["budget"],
        "fingerprint": settings["fingerprint"],
        "advisories": _advisories(campaign, rows),
        "flags": _flags(campaign, rows, problems),
        "models": [
            model_figures(model, by_model[model["name"]], problems)
            | {
                "other_campaigns": [
                    name for name, ran in campaign.others.items() if {model["model"], model["name"]} & set(ran)
                ],
                "track": track_figures(campaign, model, by_model[model["name"]], problems),
            }
            for model in settings["models"]
        ],
        **grading_figures(campaign, rows),
        "corrections": corrections(campaign, rows),
        "before_corrections": [{"model": model, **rate(each), **costs(each)} for model, each in as_run.items()] or None,
        "comparisons": [
            compare((a, b), tallies[a], tallies[b]) for a, b in list(combinations(tallies, 2))[:_MOST_COMPARISONS]
        ],
        "problems": by_problem(rows, tallies),
    }


def by_problem(rows: list[Row], tallies: dict[str, dict[str, tuple[int, int]]]) -> dict[str, Any]:
    return {
        problem: {
            m: {"attempts": each[problem][0], "solved": each[problem][1]}
            for m, each in tallies.items()
            if problem in each
        }
        for problem in dict.fromkeys(row.problem for row in rows)
    }


def not_a_score(campaign: Campaign, corrected: Iterable[Row]) -> list[str]:
    """How the campaign differs from the whole set, run once as registered."""
    reasons, registration, rows = [], campaign.registration, campaign.rows
    if source := campaign.settings.get("reported"):
        reasons.append(f"These attempts are reported, not verified. Source: {source}.")
    attempted, size = len({row.problem for row in rows}), len(campaign.settings["set"]["problems"])
    if attempted < size:
        reasons.append(f"It covers {attempted} of the set's {size} problems.")
    if unended := sum(not row.has_ended for row in rows):
        reasons.append(f"{unended} of {len(rows)} attempts have not ended.")
    if ungraded := sum(row.outcome == UNGRADED for row in corrected):
        reasons.append(f"{ungraded} of {len(rows)} responses are ungraded.")
    disrupted = Counter(row.facts.get("disrupted") for row in rows)
    if count := disrupted[LOST_TIME]:
        reasons.append(f"{count} of {len(rows)} attempts ran out of wall time after losing it to a pause or an outage.")
    if count := disrupted[LOST_MONEY]:
        reasons.append(f"{count} of {len(rows)} attempts ran out of money after failed calls took over a tenth of it.")
    if campaign.track == "errand":
        reasons.append("It is an errand: work that a model did for us, and no contest.")
    if registration.of_kind("cap_changed"):
        reasons.append("The campaign's cap was changed after it was registered.")
    if changed := sorted({key for event in registration.of_kind("resumed") for key in event.data["changed"]}):
        reasons.append(f"The set-up changed while it ran: {', '.join(changed)}.")
    return reasons


def _advisories(campaign: Campaign, rows: list[Row]) -> list[str]:
    """Faults that every Lean kernel behind some solve has. With no solve, those of the campaign's own kernel."""
    if (own := campaign.settings["fingerprint"].get("lean")) is None:
        return []
    behind = {
        tuple(v for name, v in row.facts.get("kernels", ()) if name == "lean") or (own,) for row in rows if row.solved
    }
    shared = [set.intersection(*(set(open_advisories(v)) for v in versions)) for versions in behind or [(own,)]]
    return sorted(set().union(*shared))


def _flags(campaign: Campaign, rows: list[Row], problems: dict[str, dict[str, Any]]) -> list[dict[str, str]]:
    """What a person should look at before publishing."""
    cap = Decimal((campaign.settings["budget"] or {}).get("max_usd", 0))
    flags, cheap = [], max(Decimal(1), cap / _CHEAP_SHARE_OF_CAP)
    for row in rows:
        if row.outcome == Outcome.OVERRUN:
            flags.append({"attempt": row.attempt, "kind": "overrun", "message": row.facts.get("message", "")})
        elif row.outcome == Outcome.ABANDONED:
            message = "It was given up with `erdos stop --end`, and counts as unsolved."
            flags.append({"attempt": row.attempt, "kind": "abandoned", "message": message})
        elif row.solved and problems.get(row.problem, {}).get("status") == "open" and row.cost <= cheap:
            message = f"{row.problem} is listed as open and fell very cheaply. Check that it is stated rightly."
            flags.append({"attempt": row.attempt, "kind": "cheap_solve", "message": message})
        if doubt := row.facts.get("flag"):
            message = f"The model doubts the statement of {row.problem}: {doubt}"
            flags.append({"attempt": row.attempt, "kind": "statement", "message": message})
    return flags
