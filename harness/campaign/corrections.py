"""Corrections: new events on a campaign's chain. Nothing earlier is changed, and reports show both sides."""

from collections import defaultdict
from decimal import Decimal

from harness.errors import BadInput
from harness.files import canonical
from harness.ledger import Ledger
from harness.ledger.blobs import pack
from harness.ledger.records import money
from harness.ledger.registration import Registration
from harness.models.prices import Prices, cost_changes
from harness.problems.problem import HIDDEN
from harness.tracks import Setup
from harness.tracks.lean.recheck import recheck, worth_rechecking


def registered_model(ledger: Ledger, name: str, model: str | None) -> dict[str, str]:
    models = Registration.read(ledger, name).settings["models"]
    found = [each for each in models if each.get("prices") and model in (None, each["name"])]
    if len(found) != 1:
        raise BadInput(
            f"Name one of {name}'s priced models with --model: {', '.join(each['name'] for each in models)}."
        )
    return dict(found[0])


def reprice(ledger: Ledger, name: str, model: dict[str, str], prices: Prices, reason: str) -> Decimal:
    """Work the model's costs out again from raw usage. Returns the change in their total."""
    attempts = ledger.attempts(name)
    if not all(attempt.outcome for attempt in attempts):
        raise BadInput(f"{name} has attempts that have not ended. Reprice it when they have.")
    late = defaultdict(list)
    for event in ledger.events(name, ["late_usage"]):
        late[event.data["attempt"]].append(event)
    calls = {a.id: ledger.events(a.id, ["settled"]) + late[a.id] for a in attempts if a.model == model["name"]}
    changes = cost_changes(
        prices, model["model"].partition("/")[0], {key: [e.data for e in each] for key, each in calls.items()}
    )
    blobs = {"prices": prices.model_dump(mode="json"), "changes": {key: money(usd) for key, usd in changes.items()}}
    ledger.record(
        name, "repriced", {"model": model["name"], "reason": reason}, {k: canonical(v) for k, v in blobs.items()}
    )
    return sum(changes.values(), Decimal(0))


async def check_again(ledger: Ledger, name: str, setup: Setup, seconds: float | None, reason: str) -> dict[str, str]:
    """Certify each solve and each undecided file again. Returns the verdicts."""
    registration = Registration.read(ledger, name)
    problems = {each["id"]: each for part in ("problems", "hidden") for each in registration.blob(ledger, part)}
    cases = {
        attempt.id: (problems[attempt.problem], ledger.blob(event.blobs["files"]))
        for attempt in ledger.attempts(name)
        if (event := worth_rechecking(attempt.outcome, ledger.events(attempt.id, ["checked"])))
    }
    receipts = await recheck(registration.settings, cases, setup, seconds, same_environment=True)
    for attempt, receipt in receipts.items():
        kernels = [[each.name, each.version] for each in receipt.kernels if each.scope == "closure" and each.accepted]
        data = {"attempt": attempt, "verdict": receipt.verdict, "kernels": kernels, "reason": reason}
        is_hidden = cases[attempt][0].get("split") == HIDDEN
        ledger.record(name, "rechecked", data, {"receipt": pack(canonical(receipt.to_json()), salted=is_hidden)})
    return {attempt: receipt.verdict for attempt, receipt in receipts.items()}


def retire(ledger: Ledger, name: str, problem: str, reason: str) -> None:
    if problem not in Registration.read(ledger, name).settings["set"]["problems"]:
        raise BadInput(f"{name} has no problem {problem}.")
    ledger.record(name, "retired", {"problem": problem, "reason": reason})


def note(ledger: Ledger, name: str, text: str, author: str, attempt: str | None) -> None:
    ledger.campaign(name)
    if attempt and ledger.attempt(attempt).campaign != name:
        raise BadInput(f"{attempt} is not an attempt of {name}.")
    ledger.record(name, "noted", {"reason": text, "by": author, "attempt": attempt})
