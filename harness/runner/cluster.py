"""Running a campaign's attempts as Ray tasks. Ray places them; the ledger says which are left and which are leased."""

import asyncio
import logging
import socket
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import harness
from harness.errors import BadInput, ErdosError, SetupFault
from harness.interfaces.endings import Paused
from harness.ledger import Ledger
from harness.ledger.database import is_shared
from harness.metering.calls import ModelUnavailable
from harness.records.outcomes import Cause
from harness.runner.context import Concurrency, Context
from harness.runner.launch import join
from harness.runner.local import run_through_outages

_POLL_SECONDS = 0.5
_MOST_CRASHES = 20


@dataclass(frozen=True)
class Cluster:
    address: str
    results: str
    cores: float
    memory: int
    """`cores` and `memory` are what each attempt asks Ray for."""

    def __post_init__(self) -> None:
        if not is_shared(self.results):
            raise BadInput(
                "--ray needs a ledger that every worker can reach: --results postgresql://…, not SQLite."
            )

    def connect(self) -> None:
        """Connect to Ray. Call this before a campaign is registered, so that a wrong address costs nothing."""
        connect_to_ray(self.address)

    async def run(self, context: Context) -> dict[str, Paused]:
        return await _Launcher(self, context).run()


def connect_to_ray(address: str) -> Any:
    """Return the module `ray`, connected."""
    try:
        import ray
    except ImportError:
        raise SetupFault("--ray needs the extra `cluster`: pip install '.[cluster]'") from None
    try:
        ray.init(
            address=address,
            logging_level=logging.ERROR,
            log_to_driver=False,
            ignore_reinit_error=True,
        )
    except Exception as error:  # Ray has no one class for these.
        raise SetupFault(f"Cannot reach Ray at {address}: {error}") from None
    return ray


@dataclass(frozen=True)
class WorkerPause:
    """Why an attempt is paused, in a form that Ray can send back from a worker."""

    cause: Cause
    message: str
    is_model_unavailable: bool = False

    def as_a_pause(self) -> Paused:
        if self.is_model_unavailable:
            return ModelUnavailable(self.message)
        return Paused(self.cause, self.message)


def work(
    results: str, name: str, attempt: str, limits: Concurrency, version: str
) -> WorkerPause | None:
    """Run one attempt on a worker, and return why it is paused, if it is.

    A worker whose release or set-up differs from the campaign's spends nothing.
    """

    async def main(ledger: Ledger) -> Paused | None:
        if version != harness.__version__:
            raise SetupFault(f"it has erdos {harness.__version__}, and the launcher has {version}.")
        context = await join(ledger, name, limits)
        try:
            stop = context.stops.of(attempt)
            if stop:
                return stop.as_a_pause()
            return await run_through_outages(context, attempt)
        finally:
            await context.connections.close()

    try:
        with Ledger(results) as ledger:
            pause = asyncio.run(main(ledger))
    except ErdosError as error:
        return WorkerPause(
            Cause.HALT, f"The worker {socket.gethostname()} cannot run this campaign: {error}"
        )
    if pause is None:
        return None
    return WorkerPause(
        pause.cause, str(pause), is_model_unavailable=isinstance(pause, ModelUnavailable)
    )


class _Launcher:
    def __init__(self, cluster: Cluster, context: Context) -> None:
        import ray

        self._ray = ray
        self._cluster = cluster
        self._context = context
        # Ray does not retry a frozen node's task, so all retrying is done here, from the leases.
        self._task = ray.remote(num_cpus=cluster.cores, memory=cluster.memory, max_retries=0)(work)
        self._tasks: dict[str, Any] = {}
        self._given_up: list[Any] = []
        self._paused: dict[str, Paused] = {}
        self._crashes: Counter[str] = Counter()
        unended = context.ledger.attempts(context.name, unended=True)
        context.note_earlier_work(unended)
        self._models = {attempt.id: attempt.model for attempt in unended}
        self._waiting = [
            attempt.id for attempt in sorted(unended, key=lambda attempt: not attempt.length)
        ]

    async def run(self) -> dict[str, Paused]:
        context = self._context
        told = False
        while self._tasks or (self._may_start() and self._startable()):
            records = context.ledger.attempts(context.name, owned=True)
            for record in records:
                context.news.announce_new_flag(record)
            owned = {record.id: record.is_leased for record in records}
            if not all(owned.values()):
                context.ledger.evict_dead_runners(context.name)
            for attempt in [
                name for name, is_leased in owned.items() if not is_leased and name in self._tasks
            ]:
                # Left alone, so that it can still record late usage.
                self._given_up.append(self._tasks.pop(attempt))
                self._waiting.insert(0, attempt)
            self._collect()
            halt = context.stops.halt
            if halt:
                if not told:
                    context.stops.record_halt(halt)
                told = True
            for attempt in self._tasks.keys() - owned.keys():
                if halt or context.breaker.is_model_paused(self._models[attempt]):
                    # Not started, and it would only pause.
                    self._ray.cancel(self._tasks.pop(attempt))
                    self._waiting.append(attempt)
            self._submit([attempt for attempt in self._startable() if not owned.get(attempt)])
            await asyncio.sleep(_POLL_SECONDS)
        context.breaker.halt_if_a_model_is_paused()
        return self._paused

    def _startable(self) -> list[str]:
        return [
            attempt
            for attempt in self._waiting
            if not self._context.breaker.is_model_paused(self._models[attempt])
        ]

    def _may_start(self) -> bool:
        return not self._context.stops.halt and not any(
            pause.cause is Cause.CAMPAIGN_CAP for pause in self._paused.values()
        )

    def _submit(self, free: list[str]) -> None:
        context = self._context
        limits = replace(context.limits, lean=max(1, int(self._cluster.cores)))
        if not self._may_start():
            return
        for attempt in free[: context.limits.attempts - len(self._tasks)]:
            self._waiting.remove(attempt)
            self._tasks[attempt] = self._task.remote(
                self._cluster.results, context.name, attempt, limits, harness.__version__
            )

    def _collect(self) -> None:
        context = self._context
        references = list(self._tasks.values())
        if references:
            finished = set(self._ray.wait(references, num_returns=len(references), timeout=0)[0])
        else:
            finished = set()
        for attempt in [name for name, reference in self._tasks.items() if reference in finished]:
            try:
                pause = self._ray.get(self._tasks.pop(attempt))
            except self._ray.exceptions.RayError as error:
                self._crashes[attempt] += 1
                is_hopeless = (
                    isinstance(error, self._ray.exceptions.RayTaskError)
                    or self._crashes[attempt] >= _MOST_CRASHES
                )
                pause = None
                if is_hopeless:
                    pause = WorkerPause(
                        Cause.HALT, f"The task for {attempt} failed: {str(error)[-500:]}"
                    )
            record = context.ledger.attempt(attempt)
            context.news.announce_new_flag(record)
            if pause:
                self._paused[attempt] = pause.as_a_pause()
                context.after_pause(attempt, self._paused[attempt])
            elif record.outcome:
                context.after_ending(record)
            else:
                self._waiting.insert(0, attempt)
