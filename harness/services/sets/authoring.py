"""Having models write problems: ill-defined ones from sound ones, and new ones for a set of written proofs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harness.errors import BadInput
from harness.ledger import Ledger
from harness.problems.sets import load_set
from harness.records.imported import Imported
from harness.report.figures.pilot import how_it_went
from harness.runner.launch import require_keys
from harness.services.grading.auxiliary import AuxiliaryRunner
from harness.tracks.idm.construction import Construction
from harness.tracks.proofs import renewal, validation
from harness.tracks.proofs.track import KNOWN, RESEARCH


def construct_set(
    runner: AuxiliaryRunner, source: str, maker_name: str, verifier_names: Sequence[str]
) -> Imported:
    maker, *verifiers = runner.models(maker_name, *verifier_names)
    if any((each.model, each.base_url) == (maker.model, maker.base_url) for each in verifiers):
        raise BadInput(
            f"{maker.name} cannot verify its own work. Name another model with --verifier."
        )
    require_keys(verifiers)  # This comes before the first step is paid for.
    work = Construction.of(source)
    spoiled = runner.results("spoil", work.to_spoil(), [maker])
    verified = runner.results("verify", work.to_verify(spoiled), verifiers)
    return work.result(verified, [each.name for each in verifiers])


def draft_candidates(
    runner: AuxiliaryRunner,
    sets: Sequence[str],
    models: Sequence[str],
    count: int,
    seed: int,
    papers: Path | None,
    *,
    subtasks: bool = False,
) -> Imported:
    """The first set is renewed, and none of the sets may be repeated. The first model drafts, and the rest verify."""
    base, *others = map(load_set, sets)
    drafter, *verifiers = runner.models(*models)
    require_keys(verifiers)
    if subtasks:  # A known result is expected to be in the papers.
        drafts = runner.results("subtask", renewal.to_rewrite(base, count, seed), [drafter])
        candidates = renewal.audited(replace(base, track=KNOWN.name), drafts, others, None)
        reviewing = "review-known"
    else:
        if base.track == RESEARCH.name:
            drafting, reviewing = ("draft-research", "review-research")
        else:
            drafting, reviewing = ("draft", "review")
        drafts = runner.results(drafting, renewal.to_draft(base, count, seed), [drafter])
        candidates = renewal.audited(base, drafts, others, papers)
    if verifiers:
        reviews = runner.results(reviewing, renewal.to_review(candidates), verifiers)
        renewal.drop_invalid(candidates, reviews, [each.name for each in verifiers])
    return candidates


def acceptance_sheet(ledger: Ledger, candidates: str, pilot: str) -> tuple[str, int]:
    """Return the sheet on which a person accepts candidates, and how many it lists."""
    found = load_set(candidates)
    return renewal.review_sheet(found, how_it_went(ledger, pilot, found)), len(found.problems)


def renewed_set(
    ledger: Ledger, problems: str, candidates: str, pilot: str, accepted: Path, person: str
) -> Imported:
    base = load_set(problems)
    found = load_set(candidates)
    return renewal.frozen(base, found, how_it_went(ledger, pilot, found), accepted, person)


def solutions_sheet(problems: str) -> tuple[str, int]:
    return validation.validation_sheet(load_set(problems))


def validated_set(problems: str, sheet: Path, person: str) -> Imported:
    if not person.strip():
        raise BadInput("Say who checked the solutions, with --by.")
    return validation.validated(load_set(problems), sheet, person.strip())
