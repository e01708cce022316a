"""Wall time and working time."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from harness.budget.caps import Budget
from harness.budget.endings import Ended
from harness.ledger import AttemptRecord, Outcome, Times
from harness.units import show_duration


class Time:
    """The real clock. A simulation overrides it."""

    def now(self) -> float:
        return time.time()

    def steady(self) -> float:
        """Never set back, and standing still while the machine is suspended."""
        return time.monotonic()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


class Clocks:
    """Wall time runs from the first start. Working time runs while the agent or any helper is not held up."""

    def __init__(self, budget: Budget, record: AttemptRecord, clock: Time) -> None:
        self.time = clock
        self._budget = budget
        self._began = record.began or int(clock.now() * 1000)
        self._worked, self._checked = record.working_seconds, record.checker_seconds
        self._since = clock.steady()
        self._workers = 1
        self._stopped_at: float | None = None

    @property
    def wall(self) -> float:
        return max(self.working, (self._stopped_at or self.time.now()) - self._began / 1000)

    @property
    def working(self) -> float:
        return self._worked + (self.time.steady() - self._since if self._workers > 0 else 0)

    @property
    def wall_left(self) -> float:
        return (self._budget.max_time or math.inf) - self.wall

    @property
    def working_left(self) -> float:
        return (self._budget.max_working_time or math.inf) - self.working

    @property
    def held_up(self) -> bool:
        return self._workers <= 0 and self._stopped_at is None

    def times(self) -> Times:
        return Times(self._began, round(self.wall, 3), round(self.working, 3), round(self._checked, 3))

    def check(self) -> None:
        if self.working_left <= 0:
            limit = show_duration(self._budget.max_working_time or 0)
            raise Ended(Outcome.WORKING_TIME_LIMIT, f"The working time of {limit} is used up.")
        if self.wall_left <= 0:
            raise Ended(Outcome.WALL_TIME_LIMIT, f"The wall time of {show_duration(self._budget.max_time or 0)} is up.")

    def stop(self) -> None:
        """The agent's time is over. What follows counts only as checker time."""
        self._change(-self._workers)
        self._stopped_at = self._stopped_at or self.time.now()

    def _change(self, workers: int) -> None:
        if self._stopped_at is None:
            self._worked, self._since = self.working, self.time.steady()
            self._workers += workers

    @contextmanager
    def _with(self, workers: int) -> Iterator[None]:
        self._change(workers)
        try:
            yield
        finally:
            self._change(-workers)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        with self._with(-1):
            yield

    @contextmanager
    def helping(self) -> Iterator[None]:
        with self._with(+1):
            yield

    @contextmanager
    def checking(self) -> Iterator[None]:
        started = self.time.steady()
        try:
            yield
        finally:
            self._checked += self.time.steady() - started

    @asynccontextmanager
    async def queue_for(self, slots: asyncio.Semaphore) -> AsyncIterator[None]:
        with self.waiting():
            await slots.acquire()
        try:
            yield
        finally:
            slots.release()
