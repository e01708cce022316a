"""Running one attempt: the same call for a first start, a resume and a worker."""

import asyncio
import errno
import time
import traceback
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import replace
from typing import Any

import harness
from harness.agent.attempt import Attempt
from harness.budget import Clocks, Ended, Ending, Meter, Paused, Provider
from harness.campaign.context import GRACE_AFTER_A_FAULT, Context
from harness.errors import ErdosError, SetupFault
from harness.ledger import Journal, LeaseLost, Outcome

_TICK_SECONDS = 0.5
_RENEWALS_PER_LEASE = 12
_GRACE_FOR_COMMANDS = 2
_SHORTAGES = (errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EAGAIN)


async def run_attempt(context: Context, attempt_id: str) -> Paused | None:
    """Take the attempt up where the ledger left it, and end it or pause it. Does nothing if it is not free."""
    provider = context.provider(context.ledger.attempt(attempt_id).model)  # Slow the first time, so not on the clock.
    journal = context.ledger.claim(attempt_id, {"harness": harness.__version__}, context.lease_seconds)
    if journal is None:
        return None
    attempt = _attempt(context, journal, provider)
    try:
        ending = await _watch(context, attempt, _work(context, attempt))
        journal.end(ending.outcome, {"message": ending.message, **ending.facts})
    except LeaseLost:
        return None
    except Exception as error:  # The machine's fault or ours, and in neither case the model's.
        pause = error if isinstance(error, Paused) else Paused("halt", str(error) or repr(error))
        _pause(attempt, str(pause), in_batch=pause.cause == "batch")
        return pause
    except asyncio.CancelledError:
        _pause(attempt, "The runner was stopped.")
        raise
    return None


def _attempt(context: Context, journal: Journal, provider: Provider | None) -> Attempt:
    record, budget = journal.record, context.needs.budget
    clocks = Clocks(budget, record, context.time)
    journal.times = clocks.times
    meter = Meter(context.ledger, journal, clocks, provider, context.may_go_on) if provider else None
    problem, model = context.problems[record.problem], context.models[record.model]
    prompts = context.track.prompts | context.registration.settings["prompts"]
    return Attempt(problem, model, budget, prompts, context.ledger, journal, clocks, meter)


def _pause(attempt: Attempt, why: str, *, in_batch: bool = False) -> None:
    """An attempt that no model has answered yet has not begun, so its wall clock starts afresh, as in a batch."""
    with suppress(LeaseLost, SetupFault):
        spend, times = attempt.journal.spend, attempt.clocks.times()
        is_untouched = attempt.meter and not spend.total
        if attempt.model.is_batched or (
            is_untouched and not attempt.ledger.has_reply(attempt.journal.record.campaign, attempt=attempt.id)
        ):
            attempt.journal.times = lambda: replace(times, began=None, wall_seconds=times.working_seconds)
        attempt.journal.pause(why, in_batch=in_batch)


async def _work(context: Context, attempt: Attempt) -> Ending:
    async with context.track.work(attempt) as work:
        ending = await _or_error(_within_the_clocks(attempt.clocks, work.solve()))
        attempt.clocks.stop()
        return await _or_error(work.finish(ending))


async def _or_error(work: Coroutine[Any, Any, Ending]) -> Ending:
    """A bug of ours ends the attempt under its own name. A fault of the machine only pauses it."""
    try:
        return await work
    except Ended as ended:
        return ended.ending
    except (Paused, LeaseLost, ErdosError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _SHORTAGES:
            raise
        return Ending(Outcome.ERROR, "".join(traceback.format_exception(error, limit=-4))[-2000:])


async def _within_the_clocks(clocks: Clocks, work: Coroutine[Any, Any, Ending]) -> Ending:
    task = asyncio.create_task(work)
    try:
        while not task.done():
            await asyncio.wait([task], timeout=max(0.01, min(_TICK_SECONDS, clocks.wall_left, clocks.working_left)))
            if not task.done():
                clocks.check()
        return task.result()
    finally:
        await _cancel(task)


async def _watch(context: Context, attempt: Attempt, work: Coroutine[Any, Any, Ending]) -> Ending:
    """Keep the lease while `work` runs, and stop it on a halt. Calls in flight are paid for, so they get a grace."""
    task, renewed = asyncio.create_task(work), time.monotonic()
    lost: LeaseLost | None = None
    try:
        while not (await asyncio.wait([task], timeout=_TICK_SECONDS))[0]:
            calling = bool(attempt.meter and attempt.meter.in_flight)
            if not lost and time.monotonic() - renewed > context.lease_seconds / _RENEWALS_PER_LEASE:
                renewed = time.monotonic()
                try:
                    attempt.journal.renew()
                except LeaseLost as error:
                    lost = error
            if lost and (not calling or time.monotonic() - renewed > GRACE_AFTER_A_FAULT):
                raise lost
            if halt := context.halt:
                grace = halt.grace if calling else 0 if attempt.clocks.held_up else min(halt.grace, _GRACE_FOR_COMMANDS)
                if context.seconds_halted >= grace:
                    raise Paused("halt", halt.message)
        return task.result()
    finally:
        await _cancel(task)


async def _cancel(task: asyncio.Task[Ending]) -> None:
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
