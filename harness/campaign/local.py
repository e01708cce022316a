"""Running a campaign's attempts in this process."""

import asyncio
import resource
from collections import deque
from contextlib import suppress

from harness.budget import Paused
from harness.campaign.attempt import run_attempt
from harness.campaign.context import Context
from harness.errors import DiskFull
from harness.ledger import Halt

_UNCONFIRMED_SHARE_FOR_RETRY = 10


async def run_locally(context: Context) -> dict[str, Paused]:
    """Run every attempt that is free, those already begun first. Returns the ones that were paused, and why."""
    _allow_many_files()
    context.ledger.evict_dead_runners(context.name)
    unended = [attempt for attempt in context.ledger.attempts(context.name) if not attempt.outcome]
    queue = deque(attempt.id for attempt in sorted(unended, key=lambda attempt: not attempt.length))
    paused: dict[str, Paused] = {}

    async def take_from_the_queue() -> None:
        while queue and not context.halt:
            attempt = queue.popleft()
            try:
                pause = await run_through_outages(context, attempt)
                context.on_attempt_left(attempt)
                if pause:
                    paused[attempt] = pause
                    if pause.cause == "campaign_cap":
                        return
                    if pause.cause == "outage" and _unanswered(context, attempt):
                        context.stop_everywhere(Halt(f"{attempt}: {pause}", is_fault=True, grace=600))
            except DiskFull as full:
                context.stop_everywhere(Halt(str(full), is_fault=True))

    async with asyncio.TaskGroup() as group:
        for _ in range(min(context.limits.attempts, len(queue))):
            group.create_task(take_from_the_queue())
    return paused


def _unanswered(context: Context, attempt: str) -> bool:
    """A provider that fails from an attempt's very first call would take the same toll of every attempt after it."""
    return not context.ledger.attempt(attempt).spend.settled


async def run_through_outages(context: Context, attempt: str) -> Paused | None:
    """If the budget says so, try a paused attempt again after a while, until a tenth of its cap is unconfirmed."""
    while (pause := await run_attempt(context, attempt)) and pause.cause == "outage":
        record, wait = context.ledger.attempt(attempt), context.needs.budget.retry_paused_after
        if wait is None or record.spend.unconfirmed * _UNCONFIRMED_SHARE_FOR_RETRY > record.cap:
            break
        until = context.time.steady() + wait
        while context.time.steady() < until and not context.halt:
            await context.time.sleep(1)
        if context.halt:
            break
    return pause


def _allow_many_files() -> None:
    """Each attempt holds a connection and a few pipes, and the usual soft limit is 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65536)), hard))
