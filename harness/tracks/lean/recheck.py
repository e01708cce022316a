"""Checking recorded submissions again, as they were first judged."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from harness.budget import Budget
from harness.checker import CheckLimits, Receipt, Verdict
from harness.checker.submission import sources_from
from harness.errors import BadInput
from harness.ledger import Event, Outcome
from harness.problems.problem import Problem
from harness.tracks import Setup
from harness.tracks.lean.checking import limits_under, open_problem_checker

OPEN_TO_RECHECK = (Outcome.PROVED, Outcome.DISPROVED, Outcome.UNCERTIFIED, Outcome.UNDECIDED)


def worth_rechecking(outcome: str | None, checked: Sequence[Event]) -> Event | None:
    """The check that decided the attempt, or left it undecided."""
    if outcome in (Outcome.PROVED, Outcome.DISPROVED):
        deciding = [event for event in checked if event.data["verdict"] == outcome]
    elif outcome in OPEN_TO_RECHECK:
        deciding = [event for event in checked[-1:] if event.data["verdict"] != Verdict.REJECTED]
    else:
        return None
    return next((event for event in deciding if "files" in event.blobs), None)


async def recheck(
    settings: dict[str, Any],
    cases: Mapping[str, tuple[dict[str, Any], bytes]],
    here: Setup,
    seconds: float | None,
    *,
    same_environment: bool,
) -> dict[str, Receipt]:
    """Certify each case, a problem's public fields with a submission's files.

    The view and the limits are the campaign's. Only the place of the project, the sandbox, the further kernels and
    perhaps the time limit come from whoever checks.
    """
    if not cases:
        return {}
    registered = Setup(**settings["setup"])
    if registered.project and not here.project:
        raise BadInput("This campaign ran over a Lake project. Name your copy of it with --project.")
    setup = here.model_copy(update={"expose": registered.expose, "project": registered.project and here.project})
    limits = limits_under(Budget(**settings["budget"]))
    limits = replace(limits, seconds=seconds or max(limits.seconds, CheckLimits.seconds))
    checker = await open_problem_checker(setup, limits, registered_toolbox=settings["fingerprint"].get("toolbox"))
    if same_environment and checker.whole.environment.digest != settings["fingerprint"]["environment"]:
        raise BadInput("This is not the environment that the campaign ran in. For a newer kernel, use --certify-with.")

    async def one(fields: dict[str, Any], files: bytes) -> Receipt:
        problem = Problem(**fields)
        challenge = await checker.challenge(problem.in_lean, problem.id)
        return await checker.check(challenge, lambda: sources_from(json.loads(files), limits), certify=True)

    return dict(zip(cases, await asyncio.gather(*(one(*case) for case in cases.values())), strict=True))
