"""The functions that `harness` exports. Each blocks, and does what the command of the same name does."""

import asyncio
import os
from collections.abc import Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

from harness.budget import load_budget
from harness.campaign import launch
from harness.campaign.context import Concurrency, Context
from harness.campaign.plan import Plan, select
from harness.checker import CheckLimits, Receipt
from harness.checker.jobs import CheckOptions, check_files
from harness.errors import BadInput, SetupFault
from harness.graders import Grade, Key, grade
from harness.ledger import Ledger
from harness.models.spec import resolve_model
from harness.problems.lookup import statement_of
from harness.problems.sets import load_set
from harness.report.audit.whole import audit_named
from harness.report.status import how_to_resume
from harness.report.summary import summarize
from harness.tracks import Setup
from harness.units import parse_usd

T = TypeVar("T")
Place = str | Path
Dollars = str | int | Decimal


def check_proof(
    problem: Place,
    solution: Place,
    *,
    theorem: str | None = None,
    project: Place | None = None,
    certify: bool = False,
    timeout: float = 3600,
    sandbox: str = "bubblewrap",
) -> Receipt:
    """Judge a file, or a folder that holds `Solution.lean`. A wrong proof is a verdict, and raises nothing."""
    if Path(solution).is_dir() and not (Path(solution) / "Solution.lean").exists():
        raise BadInput(f"{solution} holds no Solution.lean.")
    options = CheckOptions(Path(project) if project else None, sandbox, CheckLimits(seconds=timeout), certify)
    stated = statement_of(str(problem))
    return _wait(
        check_files(stated.text, str(problem), theorem or stated.theorem, stated.axioms, Path(solution), options)
    )[""]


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
) -> dict[str, Any]:
    """Register a campaign, run it without asking, and return its report. Raises `SetupFault` if a fault pauses it."""
    if isinstance(models, str) or not models:
        raise BadInput("`models` is a list of one or more models.")
    caps, whole = load_budget(str(budget)), load_set(str(problems))
    caps = caps if max_total_usd is None else caps.model_copy(update={"max_total_usd": _dollars(max_total_usd)})
    setup = Setup(project=str(Path(project).resolve()) if project else None, sandbox=sandbox)
    plan = Plan(name, select(whole, (), None), [resolve_model(str(each)) for each in models], caps, setup, whole)

    async def main(ledger: Ledger) -> None:
        track, _ = await launch.prepare(plan, ledger, Concurrency())
        await _carry_out(launch.start(plan, track, ledger, Concurrency()))

    with Ledger(_results(results), create=True) as ledger:
        _wait(main(ledger))
        return summarize(ledger, name)


def resume_campaign(name: str, *, max_total_usd: Dollars | None = None, results: Place | None = None) -> dict[str, Any]:
    """Go on with a campaign, and return its report."""
    changes = launch.Changes(None if max_total_usd is None else _dollars(max_total_usd))

    async def main(ledger: Ledger) -> None:
        await _carry_out(await launch.reopen(ledger, name, Concurrency(), changes))

    with Ledger(_results(results)) as ledger:
        if not launch.is_sealed_whole(ledger, name):
            _wait(main(ledger))
        return summarize(ledger, name)


def report_campaign(name: str, *, results: Place | None = None) -> dict[str, Any]:
    """What `erdos report NAME --json` prints."""
    with Ledger(_results(results)) as ledger:
        return summarize(ledger, name)


def audit_campaign(
    name: Place,
    *,
    seal: str | None = None,
    recheck: bool = False,
    project: Place | None = None,
    results: Place | None = None,
) -> dict[str, Any]:
    """What `erdos audit --json` prints, for a campaign's name or a bundle's path. See its `ok` and `faults`."""
    setup = Setup(project=str(project) if project else None) if recheck else None
    return _wait(audit_named(str(name), _results(results), [seal] if seal else [], setup, None))


def grade_response(
    response: str, gold_answer: object, verification: str, *, tolerance: float | None = None, prompt: str = ""
) -> Grade:
    """Grade one response with no model. The prompt tells whether a constant of integration is allowed."""
    try:
        key = Key.read(verification, gold_answer, tolerance)
    except ValueError as error:
        raise BadInput(f"Cannot grade it: {error}.") from None
    return grade(key, prompt, response)


async def _carry_out(context: Context) -> None:
    if (result := await launch.carry_out(context)).is_fault:
        why = result.halt.message if result.halt else next(p for p in result.paused.values() if p.cause.is_fault)
        raise SetupFault(
            f"{context.name} is paused, and can be resumed. {why}\n{how_to_resume(context.ledger, context.name)}"
        )


def _results(given: Place | None) -> str:
    return str(given or os.environ.get("ERDOS_RESULTS") or "results")


def _dollars(amount: Dollars) -> Decimal:
    try:
        return parse_usd(str(amount))
    except ValueError as error:
        raise BadInput(f"max_total_usd: {error}.") from None


def _wait(work: Coroutine[Any, Any, T]) -> T:
    """In a notebook this thread has a loop already, so the work gets a thread of its own, which an interrupt stops."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        task = runner.get_loop().create_task(work)
        with ThreadPoolExecutor(1) as thread:
            done = thread.submit(runner.get_loop().run_until_complete, task)
            thread.submit(runner.close)
            try:
                return done.result()
            except KeyboardInterrupt:
                task.get_loop().call_soon_threadsafe(task.cancel)
                raise
    return asyncio.run(work)
