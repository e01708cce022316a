"""Running one attempt: the same call for a first start, a resume and a worker."""

import asyncio
import errno
import time
import traceback
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import harness
from harness.agent.attempt import Attempt
from harness.budget import Cause, Clocks, Ended, Ending, Meter, Paused, Provider
from harness.campaign.context import GRACE_AFTER_A_FAULT, Context
from harness.errors import ErdosError, SetupFault
from harness.ledger import Journal, LeaseLost, disruptions

_TICK_SECONDS = 0.5
_RENEWALS_PER_LEASE = 12
_GRACE_FOR_COMMANDS = 2
_SHORTAGES = (errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EAGAIN)


async def run_attempt(context: Context, attempt_id: str) -> Paused | None:
    """Take the attempt up where the ledger left it, and end it or pause it. Does nothing if it is not free."""
    record = context.ledger.attempt(attempt_id)
    provider = context.provider(record.model)  # Slow the first time, so not on the clock.
    runner, is_secret = {"harness": harness.__version__}, context.problems[record.problem].is_secret
    journal = context.ledger.claim(attempt_id, runner, context.lease_seconds, is_secret=is_secret)
    if journal is None:
        return None
    attempt = _attempt(context, journal, provider)
    try:
        _end(attempt, await _watch(context, attempt, _work(context, attempt)))
    except LeaseLost:
        return None
    except Exception as error:
        pause = _as_a_pause(error)
        _pause(attempt, pause)
        return pause
    except asyncio.CancelledError:
        _pause(attempt, Paused(Cause.HALT, "The runner was stopped."))
        raise
    return None


def _as_a_pause(error: Exception) -> Paused:
    """Whatever is not an ending is the machine's fault, the provider's or ours. None of those ends an attempt."""
    if isinstance(error, Paused):
        return error
    if isinstance(error, ErdosError) or (isinstance(error, OSError) and error.errno in _SHORTAGES):
        return Paused(Cause.HALT, str(error))
    trace = "".join(traceback.format_exception(error, limit=-4))[-2000:]
    return Paused(Cause.ERROR, f"The harness failed.\n{trace}")


def _end(attempt: Attempt, ending: Ending) -> None:
    _record_lost_time(attempt)
    journal, times = attempt.journal, attempt.clocks.times()
    disrupted = disruptions.disruption_of(
        ending.outcome,
        attempt.ledger.stored_events(attempt.id, disruptions.KINDS),
        wall_seconds=times.wall_seconds,
        working_seconds=times.working_seconds,
        max_time=attempt.budget.max_time,
        unconfirmed=journal.spend.unconfirmed,
        cap=journal.record.cap,
    )
    facts = ending.facts | ({"disrupted": disrupted} if disrupted else {})
    journal.end(ending.outcome, {"message": ending.message, **facts})


def _record_lost_time(attempt: Attempt, at_least: float = 0) -> None:
    if seconds := attempt.clocks.take_lost_time(at_least):
        attempt.journal.append("delayed", {"seconds": seconds})


def _attempt(context: Context, journal: Journal, provider: Provider | None) -> Attempt:
    record, budget = journal.record, context.needs.budget
    clocks = Clocks(budget, record, context.time)
    journal.times = clocks.times
    meter = (
        Meter(context.ledger, journal, clocks, provider, partial(context.may_go_on, record.id)) if provider else None
    )
    problem, model = context.problems[record.problem], context.models[record.model]
    prompts = context.track.prompts | context.registration.settings["prompts"]
    return Attempt(problem, model, budget, prompts, context.ledger, journal, clocks, meter)


def _pause(attempt: Attempt, pause: Paused) -> None:
    """An attempt that no model has answered yet has not begun, so its wall clock starts afresh, as in a batch."""
    with suppress(LeaseLost, SetupFault):
        spend, times = attempt.journal.spend, attempt.clocks.times()
        is_untouched = attempt.meter and not spend.total
        if attempt.model.is_batched or (
            is_untouched and not attempt.ledger.has_reply(attempt.journal.record.campaign, attempt=attempt.id)
        ):
            attempt.journal.times = lambda: replace(times, began=None, wall_seconds=times.working_seconds)
        else:
            _record_lost_time(attempt)
        attempt.journal.pause(str(pause), pause.cause)


async def _work(context: Context, attempt: Attempt) -> Ending:
    async with context.track.work(attempt) as work:
        ending = await _until_it_ends(_within_the_clocks(attempt.clocks, work.solve()))
        attempt.clocks.stop()
        return await _until_it_ends(work.finish(ending))


async def _until_it_ends(work: Coroutine[Any, Any, Ending]) -> Ending:
    try:
        return await work
    except Ended as ended:
        return ended.ending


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
            attempt.clocks.notice_a_freeze()
            calling = bool(attempt.meter and attempt.meter.in_flight)
            if not lost and time.monotonic() - renewed > context.lease_seconds / _RENEWALS_PER_LEASE:
                renewed = time.monotonic()
                try:
                    attempt.journal.renew()
                    _record_lost_time(attempt, at_least=1)
                except LeaseLost as error:
                    lost = error
            if lost and (not calling or time.monotonic() - renewed > GRACE_AFTER_A_FAULT):
                raise lost
            if stop := context.stop_of(attempt.id):
                halt = stop.halt
                grace = halt.grace if calling else 0 if attempt.clocks.held_up else min(halt.grace, _GRACE_FOR_COMMANDS)
                if stop.seconds_ago >= grace:
                    raise stop.as_a_pause()
        return task.result()
    finally:
        await _cancel(task)


async def _cancel(task: asyncio.Task[Ending]) -> None:
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
