"""Checking recorded submissions again."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from harness.checker import CheckLimits, Receipt, Verdict, challenge_sources
from harness.checker.jobs import CheckOptions, open_checker
from harness.checker.submission import sources_from
from harness.errors import BadInput
from harness.ledger import Event, Outcome
from harness.tracks import Setup

_OPEN_TO_RECHECK = (Outcome.PROVED, Outcome.DISPROVED, Outcome.UNCERTIFIED, Outcome.UNDECIDED)


def worth_rechecking(outcome: str | None, checked: Sequence[Event]) -> Event | None:
    """The check that decided the attempt, or left it undecided."""
    last = checked[-1] if checked and outcome in _OPEN_TO_RECHECK else None
    return last if last and "files" in last.blobs and last.data["verdict"] != Verdict.REJECTED else None


async def recheck(
    settings: dict[str, Any],
    cases: Mapping[str, tuple[dict[str, Any], bytes]],
    setup: Setup,
    seconds: float,
    *,
    same_environment: bool,
) -> dict[str, Receipt]:
    """Certify each case, a problem's public fields with a submission's files."""
    if not cases:
        return {}
    if settings["setup"]["project"] and not setup.project:
        raise BadInput("This campaign ran over a Lake project. Name your copy of it with --project.")
    project = Path(setup.project) if setup.project else None
    checker = await open_checker(CheckOptions(project, setup.sandbox, CheckLimits(seconds), True, setup.certify_with))
    if same_environment and checker.environment.digest != settings["fingerprint"]["environment"]:
        raise BadInput("This is not the environment that the campaign ran in. For a newer kernel, use --certify-with.")

    async def one(problem: dict[str, Any], files: bytes) -> Receipt:
        compiled = await checker.prepare(challenge_sources(problem["statement"]), problem["id"])
        challenge = compiled.targeting(problem.get("theorem"), problem["id"], tuple(problem.get("axioms", ())))
        async with checker.slots:
            return await checker.check(challenge, lambda: sources_from(json.loads(files), checker.limits), certify=True)

    return dict(zip(cases, await asyncio.gather(*(one(*case) for case in cases.values())), strict=True))
