"""Launching, resuming and continuing campaigns. Each blocks until the campaign ends, pauses or is detached.

`results` is the ledger's folder or address.
"""

from dataclasses import replace

from harness.errors import BadInput, ErdosError, UnusableProblems
from harness.ledger import Ledger
from harness.ledger.stamping import change_authority
from harness.report.live.status import how_to_resume
from harness.runner.context import Context
from harness.runner.plan import Plan
from harness.services.campaigns.continuing import plan_continuation
from harness.services.campaigns.estimates import likely_cost
from harness.services.campaigns.operators import Operator
from harness.services.campaigns.planning import make_plan
from harness.services.campaigns.requests import (
    ContinueRequest,
    LaunchRequest,
    ResumeRequest,
    RunnerOptions,
)
from harness.services.campaigns.results import RunResult
from harness.services.campaigns.running import Launcher
from harness.services.campaigns.stamps import require_authority, save_stamp
from harness.services.campaigns.stopping import unfinished_parts
from harness.services.checking.projects import choose_project


def launch(
    request: LaunchRequest, results: str, options: RunnerOptions, operator: Operator
) -> RunResult:
    """Register a new campaign and run it, unless the request is only to register it."""
    if request.register_only and (options.detach or options.cluster):
        raise BadInput("--register-only runs nothing. Give --detach or --ray to `erdos resume`.")
    plan = make_plan(request, operator.confirm_fetch)
    return launch_plan(plan, results, options, operator, will_run=not request.register_only)


def continue_attempts(
    request: ContinueRequest, results: str, options: RunnerOptions, operator: Operator
) -> RunResult:
    """Register a campaign that takes ended attempts on, and run it. It keeps their campaign's authority."""
    with Ledger(results) as ledger:
        plan = plan_continuation(ledger, request)
        earlier = ledger.registration(ledger.attempt(request.attempts[0]).campaign)
        plan = replace(plan, authority=earlier.authority)
    return launch_plan(plan, results, options, operator)


def launch_plan(
    plan: Plan, results: str, options: RunnerOptions, operator: Operator, *, will_run: bool = True
) -> RunResult:
    """Register a campaign that a service has planned, and run it."""
    launcher = Launcher(results, options, operator)

    async def register(ledger: Ledger, plan: Plan) -> Context:
        return await launcher.register(ledger, plan, likely_cost(ledger, plan), will_run=will_run)

    async def main(ledger: Ledger) -> RunResult:
        try:
            context = await register(ledger, plan)
        except UnusableProblems as unusable:
            if plan.parents or len(unusable.ids) == len(plan.problems.problems):
                raise
            operator.confirm_leaving_out(unusable)
            context = await register(ledger, plan.without(unusable.ids))
        _show_what_to_publish(ledger, plan.name, operator)
        if not will_run:
            return launcher.leave_registered(context)
        return await launcher.run(context)

    with Ledger(results, create=True) as ledger:
        return operator.wait_for(main(ledger))


def resume(
    request: ResumeRequest, results: str, options: RunnerOptions, operator: Operator
) -> RunResult:
    """Start a campaign that was only registered, or go on with one. A finished one only gets the stamp it lacks."""
    request = replace(request, project=choose_project(request.project))
    launcher = Launcher(results, options, operator)

    async def main(ledger: Ledger) -> RunResult:
        return await launcher.run(await launcher.reopen(ledger, request))

    with Ledger(results) as ledger:
        _catch_up_on_stamps(ledger, request, operator)
        if ledger.registration(request.name).is_complete:
            _require_finished_amendments(ledger, request.name)
            return launcher.conclude(ledger, RunResult(request.name, had_finished=True))
        return operator.wait_for(main(ledger))


def _require_finished_amendments(ledger: Ledger, name: str) -> None:
    part = next(iter(unfinished_parts(ledger, name)), None)
    if part:
        raise ErdosError(
            f"{name} has finished, but its amendment {part} has not. {how_to_resume(ledger, part)}"
        )


def _catch_up_on_stamps(ledger: Ledger, request: ResumeRequest, operator: Operator) -> None:
    """A paused campaign's seal is about to be replaced, so an authority that is down does not hold that up."""
    registration = ledger.registration(request.name)
    if request.timestamp is not None:
        if not registration.authority:
            raise BadInput(
                f"{request.name} was registered without --timestamp, and a later stamp could not show what came first."
            )
        change_authority(ledger.database, registration, require_authority(request.timestamp))
    elif not registration.stamp or registration.is_complete:
        ledger.stamp(request.name)
    if registration.authority and not registration.stamp:
        _show_what_to_publish(ledger, request.name, operator)
    else:
        save_stamp(ledger, request.name)  # A kill may have come between the stamp and its file.


def _show_what_to_publish(ledger: Ledger, name: str, operator: Operator) -> None:
    operator.show_registration(ledger.registration(name).hash)
    file = save_stamp(ledger, name)
    if file:
        operator.show_stamp(file)
