"""A model judge's labels: what it is shown, and how they reach the judged campaign's record."""

from dataclasses import replace
from typing import Any

from harness.campaign.responses import Response, Responses, reference_of
from harness.errors import BadInput
from harness.files import canonical
from harness.graders.rubrics import RUBRICS
from harness.ledger import Ledger
from harness.ledger.records import money
from harness.models import ModelSpec
from harness.problems.problem import ProblemSet
from harness.tracks.errands import errand_set, labels_of


def to_judge(ledger: Ledger, name: str, judge: str) -> ProblemSet:
    """What this judge has not labelled yet."""
    responses = Responses(ledger, name)
    if responses.track != "idm" and responses.track not in RUBRICS:
        raise BadInput(f"{name} is of the track {responses.track}, which needs no judge.")
    earlier = [e for e in responses.registration.of_kind("judged") if e.data["by"] == judge]
    done = {attempt for event in earlier for attempt in responses.json(event.blobs["labels"])}
    materials = {each.attempt.id: _material(each) for each in responses.to_be_graded() if each.attempt.id not in done}
    routine = f"judge-{RUBRICS[responses.track].name if responses.track in RUBRICS else 'idm'}"
    return replace(errand_set(routine, materials), name=f"{routine}-{len(earlier) + 1}")


def _material(response: Response) -> dict[str, Any]:
    """The contestant is not named."""
    problem, texts = response.problem, response.texts
    material = {"problem": problem.statement, "reference": reference_of(problem)}
    if "reason" in problem.private or "original" in problem.private:
        flaw = {"flaw": "reason", "target": "target", "original": "original"}
        material = {"problem": problem.statement} | {key: problem.private.get(own, "") for key, own in flaw.items()}
        material |= {"reasoning": texts["reasoning"]} if "reasoning" in texts else {}
    material |= {"lemmas_confirmed_by_the_kernel": texts["lemmas"]} if "lemmas" in texts else {}
    return material | {"response": texts["response"]}


def record_labels(ledger: Ledger, name: str, errand: str, judge: ModelSpec) -> int:
    """Returns how many there are. The judge's cost stays its errand's own; it is only quoted here."""
    labels, spend = labels_of(ledger, errand), ledger.campaign(errand).spend
    data = {
        "by": judge.name,
        "errand": errand,
        "complete": all(attempt.outcome for attempt in ledger.attempts(errand)),
        "count": len(labels),
        "cost_usd": money(spend.settled) if judge.prices else None,
        "unconfirmed_usd": money(spend.unconfirmed),
    }
    ledger.record(name, "judged", data, {"labels": canonical(labels)})
    return len(labels)
