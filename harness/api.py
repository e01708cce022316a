"""The functions that `harness` exports. Each blocks, and does what the command of the same name does."""

import os
from collections.abc import Coroutine, Sequence
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

from harness.errors import BadInput, SetupFault
from harness.files import JsonObject
from harness.grading import Grade, Key, grade
from harness.inputs.quantities import parse_usd
from harness.lean.checker import CheckLimits, Receipt
from harness.ledger import Ledger
from harness.portal import Portal
from harness.records.setup import Setup
from harness.report.figures.summary import summarize
from harness.services.campaigns import launching
from harness.services.campaigns.auditing import audit_named
from harness.services.campaigns.operators import Operator
from harness.services.campaigns.requests import LaunchRequest, ResumeRequest, RunnerOptions
from harness.services.campaigns.results import RunResult
from harness.services.campaigns.stamps import read_trust
from harness.services.checking.projects import choose_project
from harness.services.checking.submissions import CheckOptions, check_submissions, project_named_for

T = TypeVar("T")
Place = str | Path
Dollars = str | int | Decimal


def check_proof(
    problem: Place,
    solution: Place,
    *,
    theorem: str | None = None,
    project: Place | None = None,
    certify: bool = True,
    timeout: float | None = None,
    sandbox: str = "bubblewrap",
    certify_with: Sequence[str] = (),
) -> Receipt:
    """Judge a file, or a folder that holds `Solution.lean`. A wrong proof is a verdict, and raises nothing."""
    if Path(solution).is_dir() and not (Path(solution) / "Solution.lean").exists():
        raise BadInput(f"{solution} holds no Solution.lean.")
    if certify_with and not certify:
        raise BadInput("`certify_with` cannot be given with `certify=False`.")
    kernels = _kernels(certify_with)
    project = choose_project(project, None if project else project_named_for(str(problem)))
    options = CheckOptions(project, sandbox, CheckLimits.given(seconds=timeout), certify, kernels)
    (judged,) = _wait(check_submissions(str(problem), theorem, (), Path(solution), options))
    return judged.receipt


def run_campaign(
    problems: Place,
    *,
    name: str,
    models: Sequence[Place],
    budget: Place = "pilot",
    max_total_usd: Dollars | None = None,
    project: Place | None = None,
    sandbox: str = "bubblewrap",
    results: Place | None = None,
    prompt: Place | None = None,
    agents: Sequence[Place] = (),
    register_only: bool = False,
    timestamp: str | None = None,
    certify_with: Sequence[str] = (),
) -> JsonObject:
    """Register a campaign, run it without asking, and return its report. Raises `SetupFault` if a fault pauses it."""
    if isinstance(models, str) or not models:
        raise BadInput("`models` is a list of one or more models.")
    if isinstance(agents, str):
        raise BadInput("`agents` is a list.")
    request = LaunchRequest(
        name=name,
        problems=str(problems),
        models=list(map(str, models)),
        budget=str(budget),
        limits={"max_total_usd": _dollars(max_total_usd)},
        setup=Setup(
            project=str(project) if project else None,
            sandbox=sandbox,
            certify_with=_kernels(certify_with),
        ),
        prompt=Path(prompt) if prompt else None,
        agents=list(map(str, agents)),
        register_only=register_only,
        timestamp=timestamp,
    )
    _raise_any_fault(launching.launch(request, _results(results), RunnerOptions(), _Program()))
    return report_campaign(name, results=results)


def resume_campaign(
    name: str, *, max_total_usd: Dollars | None = None, results: Place | None = None
) -> JsonObject:
    """Go on with a campaign, and return its report."""
    request = ResumeRequest(name, max_total_usd=_dollars(max_total_usd))
    _raise_any_fault(launching.resume(request, _results(results), RunnerOptions(), _Program()))
    return report_campaign(name, results=results)


def report_campaign(name: str, *, results: Place | None = None) -> JsonObject:
    """Return what `erdos report NAME --json` prints."""
    with Ledger(_results(results)) as ledger:
        return dict(summarize(ledger, name))


def audit_campaign(
    name: Place,
    *,
    seal: str | None = None,
    recheck: bool = True,
    project: Place | None = None,
    results: Place | None = None,
    stamp: Place | None = None,
    root: Place | None = None,
    certify_with: Sequence[str] = (),
) -> JsonObject:
    """Return what `erdos audit --json` prints, for a campaign's name or a bundle's path. See its `ok` and `faults`."""
    if certify_with and not recheck:
        raise BadInput("`certify_with` cannot be given with `recheck=False`.")
    setup = Setup(project=str(project) if project else None, certify_with=_kernels(certify_with))
    trust = read_trust(stamps=[Path(stamp)] if stamp else [], roots=[Path(root)] if root else [])
    published = [seal] if seal else []
    return dict(
        _wait(
            audit_named(
                str(name),
                _results(results),
                published,
                setup if recheck else None,
                None,
                trust=trust,
            )
        )
    )


def grade_response(
    response: str,
    gold_answer: object,
    verification: str = "",
    *,
    tolerance: float | None = None,
    prompt: str = "",
) -> Grade:
    """Grade one response with no model. The prompt tells whether a constant of integration is allowed."""
    try:
        key = Key.read(verification, gold_answer, tolerance)
    except ValueError as error:
        raise BadInput(f"Cannot grade it: {error}.") from None
    return grade(key, prompt, response)


class _Program(Operator):
    def wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        return _wait(work)


def _raise_any_fault(result: RunResult) -> None:
    if result.is_fault:
        why = next(iter(result.faults.values())) if result.halt is None else result.halt
        raise SetupFault(
            f"{result.name} is paused, and can be resumed. {why}\n{result.how_to_resume}"
        )
    if result.unstamped:
        raise SetupFault(result.unstamped)


def _kernels(certify_with: Sequence[str]) -> tuple[str, ...]:
    if isinstance(certify_with, str):
        raise BadInput("`certify_with` is a list.")
    return tuple(certify_with)


def _results(given: Place | None) -> str:
    return str(given or os.environ.get("ERDOS_RESULTS") or "results")


def _dollars(amount: Dollars | None) -> Decimal | None:
    if amount is None:
        return None
    try:
        return parse_usd(str(amount))
    except ValueError as error:
        raise BadInput(f"max_total_usd: {error}.") from None


def _wait(work: Coroutine[Any, Any, T]) -> T:
    """Run `work` in a thread of its own, since in a notebook this one has a loop already. Ctrl-C cancels it."""
    with closing(Portal()) as portal:
        return portal.call(lambda: work)
