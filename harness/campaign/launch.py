"""Starting and resuming campaigns. Everything that can be found wrong is, before any money is spent."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

import harness
from harness.budget import Paused
from harness.campaign.batches import run_in_batches
from harness.campaign.context import Concurrency, Context
from harness.campaign.local import run_locally
from harness.campaign.plan import Plan, registered_needs
from harness.errors import BadInput, SetupFault
from harness.ledger import Halt, Ledger
from harness.ledger.records import money
from harness.ledger.registration import Registration
from harness.ledger.store import name_taken, validate_name
from harness.tracks import Needs, Track, open_track


@dataclass(frozen=True)
class Changes:
    """What may differ when a campaign is resumed."""

    max_total_usd: Decimal | None = None
    project: Path | None = None
    papers: Path | None = None
    accept_setup: bool = False


@dataclass(frozen=True)
class Result:
    """How a runner's turn ended."""

    halt: Halt | None = None
    paused: dict[str, Paused] = field(default_factory=dict)
    unended: int = 0

    @property
    def is_fault(self) -> bool:
        if self.halt:
            return self.halt.is_fault
        return any(pause.cause.is_fault for pause in self.paused.values())


async def prepare(
    plan: Plan, ledger: Ledger, limits: Concurrency, *, calls_models: bool = True
) -> tuple[Track, list[str]]:
    """The track, ready to run, and its warnings about the problems."""
    validate_name(plan.name)
    if ledger.has_campaign(plan.name):
        raise name_taken(plan.name)
    needs = plan.needs(limits.lean)
    if calls_models:
        require_keys(needs)
    track = await open_track(needs)
    return track, await track.prepare()


def start(plan: Plan, track: Track, ledger: Ledger, limits: Concurrency) -> Context:
    plan.register(ledger, track)
    return Context(ledger, Registration.read(ledger, plan.name), plan.needs(limits.lean), track, limits)


async def reopen(
    ledger: Ledger, name: str, limits: Concurrency, changes: Changes, *, calls_models: bool = True
) -> Context:
    """A registered campaign, ready to go on. What has changed since it was registered goes on its record."""
    registration = Registration.read(ledger, name)
    needs = registered_needs(ledger, registration, limits.lean)
    moved = {"project": changes.project, "papers": changes.papers if needs.setup.papers else None}
    places = {name: str(place.resolve()) for name, place in moved.items() if place}
    needs = replace(needs, setup=needs.setup.model_copy(update=places))
    if calls_models:
        require_keys(needs)
    track = await open_track(needs)
    changed = differences(registration, track)
    accepted = [event.data["changed"] for event in registration.of_kind("resumed")]
    if changed and changed not in accepted and not changes.accept_setup:
        raise BadInput(
            f"The set-up is not the one that {name} was registered with: its {', '.join(changed)} changed. Restore it, "
            "or go on with --accept-changes, after which the campaign is not a score."
        )
    if changes.max_total_usd is not None and changes.max_total_usd != ledger.campaign(name).cap:
        if changes.max_total_usd < (spent := ledger.campaign(name).spend.total):
            raise BadInput(f"--max-total-usd cannot be below the ${money(spent)} that {name} has spent or reserved.")
        ledger.record(name, "cap_changed", {"cap": money(changes.max_total_usd)}, cap=money(changes.max_total_usd))
    data = {"harness": harness.__version__, "changed": changed, "setup": needs.setup.model_dump(mode="json")}
    ledger.resume(name, data, since=len(registration.events))
    return Context(ledger, registration, needs, track, limits)


async def join(ledger: Ledger, name: str, limits: Concurrency, *, calls_models: bool = True) -> Context:
    """A campaign that another process has just started or resumed. A halt stands, and nothing is recorded."""
    registration = Registration.read(ledger, name)
    needs = registered_needs(ledger, registration, limits.lean)
    if calls_models:
        require_keys(needs)
    track = await open_track(needs)
    accepted: list[dict[str, Any]] = [{}, *(event.data["changed"] for event in registration.of_kind("resumed"))]
    if (changed := differences(registration, track)) not in accepted:
        raise SetupFault(f"its {', '.join(changed)} is not the campaign's.")
    return Context(ledger, registration, needs, track, limits)


def is_sealed_whole(ledger: Ledger, name: str) -> bool:
    return any(event.data["complete"] for event in Registration.read(ledger, name).of_kind("sealed"))


def differences(registration: Registration, track: Track) -> dict[str, Any]:
    frozen, found = registration.settings["fingerprint"], track.fingerprint()
    return {key: found.get(key) for key in frozen if found.get(key) != frozen[key]}


async def carry_out(context: Context, run: Callable[[Context], Any] | None = None) -> Result:
    """Run what is left of a campaign, then seal it as it stands."""
    is_batched = any(model.is_batched for model in context.needs.models)
    try:
        paused = await (run_in_batches if is_batched else run or run_locally)(context)
    finally:
        await context.close()
    unended = {attempt.id for attempt in context.ledger.attempts(context.name, unended=True)}
    halt = context.halt if unended else None
    try:
        context.ledger.seal(context.name)
    except SetupFault as fault:
        halt = halt or Halt(f"The campaign could not be sealed. {fault}", is_fault=True)
    return Result(halt, {attempt: why for attempt, why in paused.items() if attempt in unended}, len(unended))


def require_keys(needs: Needs) -> None:
    for model in needs.models:
        model.key()
