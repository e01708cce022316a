"""A campaign's whole report, as the JSON that every other form is drawn from."""

from decimal import Decimal
from itertools import combinations
from typing import Any

from harness.checker.advisories import open_advisories
from harness.ledger import Ledger, Outcome
from harness.ledger.registration import Registration
from harness.report.figures import compare, grouped, model_figures, tally
from harness.report.rows import Campaign, Row

_MOST_COMPARISONS = 45
_CHEAP_SHARE_OF_CAP = 100


def summarize(ledger: Ledger, name: str) -> dict[str, Any]:
    campaign = Campaign.read(ledger, name)
    return summary_of(ledger, campaign, campaign.rows)


def summary_of(ledger: Ledger, campaign: Campaign, rows: list[Row]) -> dict[str, Any]:
    settings, registration = campaign.settings, campaign.registration
    by_model = grouped(rows, lambda row: row.model)
    tallies = {model["name"]: tally(by_model[model["name"]]) for model in settings["models"]}
    others = _other_campaigns(ledger, campaign)
    reasons = not_a_score(campaign, rows)
    last = registration.events[-1]
    return {
        "name": campaign.record.name,
        "track": settings["set"]["track"],
        "set": {
            "name": settings["set"]["name"],
            "hash": campaign.record.set_hash,
            "size": len(settings["set"]["problems"]),
        },
        "is_score": not reasons,
        "not_a_score": reasons,
        "registration": registration.hash,
        "registered_at": registration.events[0].at,
        "seal": last.hash if registration.of_kind("sealed") and last.kind not in ("resumed", "halted") else None,
        "harness": settings["harness"],
        "budget": settings["budget"],
        "fingerprint": settings["fingerprint"],
        "advisories": _advisories(campaign, rows),
        "flags": _flags(campaign, rows),
        "models": [
            model_figures(model, by_model[model["name"]], campaign.problems)
            | {"other_campaigns": [name for name, models in others.items() if model["model"] in models]}
            for model in settings["models"]
        ],
        "comparisons": [
            compare((a, b), tallies[a], tallies[b]) for a, b in list(combinations(tallies, 2))[:_MOST_COMPARISONS]
        ],
        "problems": {
            problem: {model: list(counts[problem][::-1]) for model, counts in tallies.items() if problem in counts}
            for problem in dict.fromkeys(row.problem for row in rows)
        },
    }


def not_a_score(campaign: Campaign, rows: list[Row]) -> list[str]:
    """How the campaign differs from the whole set, run once as registered."""
    reasons, registration = [], campaign.registration
    attempted, size = len({row.problem for row in campaign.rows}), len(campaign.settings["set"]["problems"])
    if attempted < size:
        reasons.append(f"It covers {attempted} of the set's {size} problems.")
    if unended := sum(not row.has_ended for row in rows):
        reasons.append(f"{unended} of {len(rows)} attempts have not ended.")
    if registration.of_kind("cap_changed"):
        reasons.append("The campaign's cap was changed after it was registered.")
    if changed := sorted({key for event in registration.of_kind("resumed") for key in event.data["changed"]}):
        reasons.append(f"The set-up changed while it ran: {', '.join(changed)}.")
    return reasons


def _advisories(campaign: Campaign, rows: list[Row]) -> list[str]:
    """Faults that every Lean kernel behind some solve has. With no solve, those of the campaign's own kernel."""
    own = campaign.settings["fingerprint"].get("lean")
    if own is None:
        return []
    behind = {
        frozenset(version for name, version in row.facts.get("kernels", ()) if name == "lean")
        for row in rows
        if row.solved
    }
    shared = [
        set.intersection(*(set(open_advisories(v)) for v in versions or [own])) for versions in behind or [frozenset()]
    ]
    return sorted(set().union(*shared))


def _flags(campaign: Campaign, rows: list[Row]) -> list[dict[str, str]]:
    """What a person should look at before publishing."""
    flags, cheap = [], max(Decimal(1), Decimal(campaign.settings["budget"]["max_usd"]) / _CHEAP_SHARE_OF_CAP)
    for row in rows:
        if row.outcome == Outcome.OVERRUN:
            flags.append({"attempt": row.attempt, "kind": "overrun", "message": row.facts.get("message", "")})
        elif row.solved and campaign.problems.get(row.problem, {}).get("status") == "open" and row.cost <= cheap:
            message = f"{row.problem} is listed as open and fell very cheaply. Check that it is stated rightly."
            flags.append({"attempt": row.attempt, "kind": "cheap_solve", "message": message})
    return flags


def _other_campaigns(ledger: Ledger, campaign: Campaign) -> dict[str, set[str]]:
    """The models of each other campaign here that shares a problem with this one, whatever the set's name."""
    others, own = {}, set(campaign.settings["set"]["problems"].values())
    for other in ledger.campaigns():
        if other.name != campaign.record.name:
            settings = Registration.read(ledger, other.name).settings
            same_set = settings["set"]["name"] == campaign.settings["set"]["name"]
            if same_set or not own.isdisjoint(settings["set"]["problems"].values()):
                others[other.name] = {model["model"] for model in settings["models"]}
    return others
