"""Checking recorded submissions again, as they were first judged."""

import asyncio
import json
from collections.abc import Mapping
from dataclasses import replace

from harness.errors import BadInput
from harness.files import scratch_folder
from harness.interfaces.track_audit import RecheckRequest, RecheckResult, SecondCheck
from harness.lean.checker import Checker, CheckLimits, Receipt, Statement, Verdict
from harness.lean.checker.campaign_settings import checker_settings, limits_under
from harness.lean.checker.receipt import Reason
from harness.lean.checker.submission import sources_from
from harness.records.campaign_events import Reviewed
from harness.records.outcomes import Outcome
from harness.records.problem import Problem
from harness.records.registration import Registration
from harness.records.report import RecheckCounts
from harness.records.setup import Setup
from harness.report.figures.corrected import after_rechecks

_DOUBTS = (Reason.KERNELS_DISAGREE, Reason.INCONSISTENT)
"""A check that is undecided for one of these reasons has found something against the proof."""


def is_inconclusive(receipt: Receipt) -> bool:
    """Return whether a check met a limit or a fault, which says nothing about the proof."""
    return receipt.verdict is Verdict.UNDECIDED and receipt.reason not in _DOUBTS


async def recheck(
    registration: Registration,
    cases: Mapping[str, tuple[Problem, bytes]],
    here: Setup,
    seconds: float | None,
    *,
    same_environment: bool,
) -> dict[str, Receipt]:
    """Certify each case, which is a problem with a submission's files.

    The view and the limits are the campaign's. Only the place of the project, the sandbox, the external kernels and
    perhaps the time limit come from whoever checks.
    """
    if not cases:
        return {}
    settings = registration.settings
    registered = settings.setup
    if registered.project and not here.project:
        raise BadInput(
            "This campaign ran over a Lake project in a folder. Name your copy of it with --project."
        )
    setup = here.model_copy(
        update={"expose": registered.expose, "project": registered.project and here.project}
    )
    limits = limits_under(registration.budget)
    limits = replace(limits, seconds=seconds or max(limits.seconds, CheckLimits.seconds))

    async def one(problem: Problem, files: bytes) -> Receipt:
        return await checker.check(
            Statement.of_problem(problem), lambda: sources_from(json.loads(files), limits)
        )

    with scratch_folder() as cache:  # Nothing is remembered from another process.
        problems = [
            *registration.public_problems.values(),
            *(problem for problem, _ in cases.values()),
        ]
        wanted = checker_settings(setup, limits, problems)
        checker = await Checker.open(
            replace(wanted, registered_toolbox=settings.toolbox, own_cache=cache)
        )
        if same_environment and checker.environment.digest != settings.fingerprint["environment"]:
            raise BadInput(
                "This is not the environment that the campaign ran in. For a newer kernel, use --certify-with."
            )
        return dict(
            zip(cases, await asyncio.gather(*(one(*case) for case in cases.values())), strict=True)
        )


async def second_checks(request: RecheckRequest) -> dict[str, SecondCheck]:
    registration = request.campaign.registration
    receipts = await recheck(
        registration, request.submissions, request.setup, request.seconds, same_environment=True
    )
    return {
        attempt: SecondCheck(
            verdict=receipt.verdict,
            kernels=receipt.certifying_kernels,
            receipt=receipt.to_json(),
            is_inconclusive=is_inconclusive(receipt),
        )
        for attempt, receipt in receipts.items()
    }


async def recheck_solves(request: RecheckRequest) -> RecheckResult:
    """Every solve that a report could show is checked, also one on a retired problem or past a corrected price."""
    campaign = request.campaign
    registration = request.campaign.registration
    solves = [row for row in after_rechecks(campaign, campaign.rows) if row.solved]
    cases = {
        row.attempt: request.submissions[row.attempt]
        for row in solves
        if row.attempt in request.submissions
    }
    if request.ledger:  # Only a ledger has the private answers.
        whole = {
            problem.id: problem
            for problem in request.ledger.registration(registration.name).all_problems()
        }
        cases = {attempt: (whole[problem.id], files) for attempt, (problem, files) in cases.items()}
    reviewed = {each.attempt for each in registration.bodies(Reviewed)}
    on_trust = []
    receipts = await recheck(
        registration, cases, request.setup, request.seconds, same_environment=False
    )
    faults = []
    withheld = 0
    for row in solves:
        receipt = receipts.get(row.attempt)
        if (
            receipt is None
            and row.problem not in registration.public_problems
            and not request.ledger
        ):
            withheld += 1
        elif receipt is None:
            faults.append(
                f"{row.attempt}: it is recorded as {row.outcome}, and has no proof to check again."
            )
        elif receipt.verdict is Verdict.NEEDS_REVIEW and row.outcome == Outcome.PROVED:
            if request.ledger and row.attempt not in reviewed:
                faults.append(
                    f"{row.attempt}: its answer is not the private reference, and no person has accepted it."
                )
            else:
                on_trust.append(row.attempt)
        elif receipt.verdict != row.outcome:
            faults.append(
                f"{row.attempt}: it is recorded as {row.outcome}, and is now {receipt.verdict}. {receipt.message}"
            )
    notes = [
        f"Solves claimed: {len(solves)}. Checked again: {len(receipts)}. Hidden: {withheld}.",
    ]
    caveats = {
        caveat for receipt in receipts.values() if receipt.certified for caveat in receipt.caveats
    }
    notes += [f"At least one was certified {caveat}." for caveat in sorted(caveats)]
    if on_trust:
        notes.append(
            f"These fill a hole, and count by a person's ruling or by a private reference that a bundle does not hold. "
            f"Read their answers: {', '.join(on_trust)}."
        )
    if any(
        each.hashes["environment"] != campaign.settings.fingerprint["environment"]
        for each in receipts.values()
    ):
        notes.append("They were checked in an environment whose hash is not the campaign's.")
    return RecheckResult(
        RecheckCounts(claimed=len(solves), checked=len(receipts), withheld=withheld), faults, notes
    )
