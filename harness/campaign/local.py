"""Running a campaign's attempts in this process."""

import asyncio
import resource
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal

from harness.budget import Paused
from harness.campaign.attempt import run_attempt
from harness.campaign.context import Context

_WASTED_SHARE_FOR_RETRY = 10


async def run_locally(context: Context, is_wanted: Callable[[str], bool] = lambda _: True) -> dict[str, Paused]:
    """Run every attempt that is free, those already begun first. Returns the ones that were paused, and why."""
    _allow_many_files()
    for model in context.models:  # Importing an SDK would stall attempts that are already running.
        context.provider(model)
    context.ledger.evict_dead_runners(context.name)
    unended = [
        attempt for attempt in context.ledger.attempts(context.name) if not attempt.outcome and is_wanted(attempt.id)
    ]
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
                    context.after_pause(attempt, pause)
                    if pause.cause == "campaign_cap":
                        return
            except Exception as error:  # Raising would cancel the other attempts' calls, which are paid for.
                context.after_pause(attempt, Paused("halt", str(error) or repr(error)))

    async with asyncio.TaskGroup() as group:
        for _ in range(min(context.limits.attempts, len(queue))):
            group.create_task(take_from_the_queue())
    return paused


async def run_through_outages(context: Context, attempt: str) -> Paused | None:
    """If the budget says so, try a paused attempt again, until failed calls have taken a tenth of its cap."""
    while (pause := await run_attempt(context, attempt)) and pause.cause == "outage":
        record, wait = context.ledger.attempt(attempt), context.needs.budget.retry_paused_after
        failed = [event for event in context.ledger.events(attempt, ["settled"]) if "reply" not in event.blobs]
        wasted = record.spend.unconfirmed + sum(Decimal(event.data["usd"]) for event in failed)
        if wait is None or wasted * _WASTED_SHARE_FOR_RETRY > record.cap:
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
