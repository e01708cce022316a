"""Ending an attempt that no runner has, in the process of the user who asked for that."""

from harness.errors import ErdosError, SetupFault
from harness.ledger import AttemptRecord, Ledger
from harness.metering.calls import Connection
from harness.runner import launch
from harness.runner.attempt import run_attempt
from harness.runner.connections import Connections
from harness.runner.context import Concurrency


class _NoConnections(Connections):
    """Without the model's key, the files can still be checked."""

    def to(self, model: str, *, for_helpers: bool = False) -> Connection | None:
        return None


async def end_here(ledger: Ledger, attempt: AttemptRecord) -> None:
    """Score an attempt whose end has been requested, unless a runner takes it first."""
    context = await launch.join(ledger, attempt.campaign, Concurrency(), calls_models=False)
    try:
        launch.require_keys([context.models[attempt.model]])
    except ErdosError:
        context.connections = _NoConnections(ledger, attempt.campaign, models={}, most_calls=0)
    try:
        pause = await run_attempt(context, attempt.id, only_to_end=True)
    finally:
        await context.connections.close()
    if pause:
        raise SetupFault(str(pause))
