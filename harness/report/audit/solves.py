"""Whether each solve on the record has the receipt that it needs."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from harness.checker.challenge import STANDARD_AXIOMS, challenge_digest, challenge_sources, prelude_digest
from harness.lean.source import Sources, split_name
from harness.ledger import Event, Outcome
from harness.ledger.registration import Registration
from harness.report.rows import Row

_VERDICTS = (Outcome.PROVED, Outcome.DISPROVED)


def solve_faults(
    row: Row,
    checked: list[Event],
    problem: dict[str, Any] | None,
    registration: Registration,
    read: Callable[[str], Any],
) -> Iterator[str]:
    """`problem` is None if it is hidden, and then its blobs may be withheld."""
    accepted = [event for event in checked if event.data["verdict"] in _VERDICTS]
    if row.outcome not in _VERDICTS:
        if accepted and row.has_ended:
            yield f"a submission was accepted, yet it ended as {row.outcome}"
        return
    if [event.data["verdict"] for event in accepted] != [row.outcome]:
        yield f"it ended as {row.outcome} with no such verdict"
    elif accepted[0] is not checked[-1]:
        yield "it was checked again after a submission was accepted"
    elif problem is not None:
        receipt, files = read(accepted[0].blobs["receipt"]), read(accepted[0].blobs["files"])
        kernels = [
            [k["name"], k["version"]] for k in receipt.get("kernels", ()) if k["scope"] == "closure" and k["accepted"]
        ]
        if row.facts.get("kernels", kernels) != kernels:
            yield "it names other kernels than its receipt does"
        yield from (
            f"its receipt {fault}" for fault in _receipt_faults(receipt, files, row.outcome, problem, registration)
        )


def _receipt_faults(
    receipt: dict[str, Any], files: dict[str, str], outcome: str, problem: dict[str, Any], registration: Registration
) -> Iterator[str]:
    frozen, axioms = registration.settings["fingerprint"], (*STANDARD_AXIOMS, *problem.get("axioms", ()))
    environments = [
        frozen["environment"],
        *(e.data["changed"].get("environment") for e in registration.of_kind("resumed")),
    ]
    if receipt["verdict"] != outcome or not receipt["certified"]:
        yield f"is not for a certified {outcome!r}"
    if not set(receipt["axioms"]) <= set(axioms):
        yield "lists an axiom that is not permitted"
    if receipt["hashes"]["submission"] != Sources("Solution", files).digest:
        yield "is for other files"
    if receipt["hashes"]["environment"] not in environments:
        yield "is from another environment"
    sources, wanted = challenge_sources(problem["statement"]), split_name(problem.get("theorem") or "")
    can_tell = len(sources.files) == 1 or frozen["prelude"] == prelude_digest()
    if can_tell and receipt["hashes"]["statement"] != challenge_digest(
        sources, tuple(receipt["theorems"]), axioms=axioms
    ):
        yield "is for another statement"
    if wanted and split_name(receipt["theorems"][0])[-len(wanted) :] != wanted:
        yield "is for another theorem"


def contradictions(rows: list[Row]) -> Iterator[str]:
    sides: dict[str, dict[str, str]] = defaultdict(dict)
    for row in rows:
        if row.outcome in _VERDICTS:
            sides[row.problem].setdefault(row.outcome, row.attempt)
    for problem, found in sides.items():
        if len(found) > 1:
            yield f"{problem} was proved by {found[Outcome.PROVED]} and disproved by {found[Outcome.DISPROVED]}"
