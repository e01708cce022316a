"""Running a campaign through batch APIs. Attempts reserve and pause; this sends their requests and wakes them."""

import asyncio
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from harness.errors import SetupFault
from harness.interfaces.endings import Paused
from harness.interfaces.messages import Completion, Fault, ProviderFault, Request, UserMessage
from harness.interfaces.provider import BatchClient, BatchRequests, BatchResult
from harness.ledger.batches import Batch, Waiting, plan_batch, waiting_calls
from harness.ledger.owners import is_leased
from harness.metering.calls import Connection
from harness.processes import this_runner
from harness.providers.batches import SECONDS_TO_SEND
from harness.providers.usage import worst_case
from harness.records.attempt_events import Opened, Reserved
from harness.records.campaign_events import BatchPlanned, BatchSending, BatchSent, BatchUnsent
from harness.records.events import now_ms
from harness.records.outcomes import Cause
from harness.records.prices import Span
from harness.runner.context import Context
from harness.runner.local import run_attempts

MOST_REQUESTS = 5000
MOST_TRIES = 3
_MOST_BYTES = 30 * 2**20
"""The most bytes of prompts in one batch. Escaped as JSON, they stay under both providers' limit of 200 MB."""
_SECONDS_TO_APPEAR = 60
"""How long a batch that a runner was sending when it died may take to show in the provider's list."""
_LONGEST_PAUSE = 60


async def run_in_batches(context: Context) -> dict[str, Paused]:
    return await _Runner(context).run()


class _PriceHasRisen(Exception):
    """A batch that has not been sent could now cost more than is reserved for it."""


class _Runner:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._ledger = context.ledger
        self._paused: dict[str, Paused] = {}
        self._failures: Counter[str] = Counter()
        self._asked: dict[int, BatchRequests] = {}
        self._models_to_pause: dict[str, str] = {}
        """Why each of these models must pause, once the results that came with that fault are on the ledger."""
        self._in_doubt_since: dict[int, float] = {}

    async def run(self) -> dict[str, Paused]:
        context = self._context
        pause = 1.0
        await self._start_what_can_start()
        while not context.stops.halt and (batches := self._outstanding()):
            woken = {attempt for batch in batches for attempt in await self._advance(batch)}
            if woken:
                await self._run(woken.__contains__)
                while self._models_to_pause:
                    context.breaker.pause_model(*self._models_to_pause.popitem())
                await self._start_what_can_start()
            pause = 0.5 if woken else min(2 * pause, _LONGEST_PAUSE)
            until = context.time.steady() + pause
            while context.time.steady() < until and not context.stops.halt:
                await context.time.sleep(0.25)
        context.breaker.halt_if_a_model_is_paused()
        unended = {
            attempt.id for attempt in self._ledger.attempts(context.name) if not attempt.outcome
        }
        return {
            attempt: Paused(Cause.OUTAGE, str(why))
            if why.cause in (Cause.BATCH, Cause.BATCH_FAILED) and not context.stops.halt
            else why
            for attempt, why in self._paused.items()
            if attempt in unended
        }

    async def _run(self, is_wanted: Callable[[str], bool]) -> None:
        self._paused |= await run_attempts(self._context, is_wanted)

    async def _start_what_can_start(self) -> None:
        name = self._context.name
        waiting = {each.attempt for each in waiting_calls(self._ledger, name)}
        faulted = {attempt for attempt, pause in self._paused.items() if pause.cause.is_fault}
        left_alone = waiting | faulted
        await self._run(
            lambda attempt: attempt not in left_alone and self._failures[attempt] < MOST_TRIES
        )
        groups = defaultdict(list)
        sizes: Counter[str] = Counter()
        for each in waiting_calls(self._ledger, name):
            if each.batch is None and self._may_go_on(each):
                bound = self._ledger.event(each.attempt, Reserved, each.call).body.input_bound
                sizes[each.model] += max(bound, _MOST_BYTES // MOST_REQUESTS + 1)
                groups[each.model, sizes[each.model] // _MOST_BYTES].append(each)
        for (model, _), calls in groups.items():
            plan_batch(self._ledger, name, model, calls)

    def _may_go_on(self, call: Waiting) -> bool:
        return not self._context.stops.of(
            call.attempt
        ) and not self._context.breaker.is_model_paused(call.model)

    def _outstanding(self) -> list[Batch]:
        wanted = {
            each.batch
            for each in waiting_calls(self._ledger, self._context.name)
            if self._may_go_on(each)
        }
        planned = self._ledger.events(self._context.name, BatchPlanned)
        return [Batch(self._ledger, event) for event in planned if event.seq in wanted]

    def _requests(self, batch: Batch) -> BatchRequests:
        def request(attempt: str, call: int) -> tuple[Request, int]:
            opened = self._ledger.events(attempt, Opened, stop=call)[-1]
            opening = json.loads(self._ledger.blob(opened.body.opening))
            max_output = self._ledger.event(attempt, Reserved, call).body.max_output
            return Request(opening["system"], [UserMessage(opening["task"])]), max_output

        if batch.planned.seq not in self._asked:
            self._asked[batch.planned.seq] = [request(*call) for call in batch.calls()]
        return self._asked[batch.planned.seq]

    async def _advance(self, batch: Batch) -> list[str]:
        """Take the batch one step on. Returns the attempts that now have a result."""
        connection = self._context.connections.to(batch.planned.body.model)
        assert connection
        if self._context.stops.halt or (results := await self._results(batch, connection)) is None:
            return []
        self._asked.pop(batch.planned.seq, None)
        waiting = {
            (each.attempt, each.call) for each in waiting_calls(self._ledger, self._context.name)
        }
        fresh = {
            call: result
            for call, result in zip(batch.calls(), results, strict=True)
            if call in waiting
        }
        connection.has_answered |= any(isinstance(result, Completion) for result in results)
        connection.from_batches |= {
            call: self._without_pausing(result, connection) for call, result in fresh.items()
        }
        connection.sent_in_batches |= dict.fromkeys(fresh, batch.sent_at())
        self._failures.update(
            attempt for (attempt, _), result in fresh.items() if isinstance(result, ProviderFault)
        )
        return [attempt for attempt, _ in fresh]

    def _without_pausing(self, result: BatchResult, connection: Connection) -> BatchResult:
        """Turn a fault that would pause the model into a transient one, and keep its message for a later pause.

        A pause now would leave the batch's other results to pause the next runner too.
        """
        fatal = {Fault.ACCOUNT}
        if not connection.has_answered:
            fatal.add(Fault.REJECTED)
        if isinstance(result, Completion) or result.kind not in fatal:
            return result
        self._models_to_pause[connection.spec.name] = (
            f"{connection.spec.name}'s batch API: {result}"
        )
        return ProviderFault(Fault.TRANSIENT, str(result), free=result.free, usage=result.usage)

    async def _results(self, batch: Batch, connection: Connection) -> Sequence[BatchResult] | None:
        try:
            sent = await self._ensure_sent(batch, connection)
            if sent is None:
                return None
            return await _batch_api(connection).batch_results(
                batch.token, sent, self._requests(batch)
            )
        except _PriceHasRisen:
            why = "The price rose before its batch was sent, so it is reserved for again."
            batch.record_unsent(why)
            return [ProviderFault(Fault.TRANSIENT, why, free=True)] * len(batch.calls())
        except ProviderFault as fault:
            is_dead = fault.kind is Fault.UNREACHABLE and not self._ledger.events(
                self._context.name, BatchSent
            )
            if fault.is_retryable and not is_dead:
                return None
            if isinstance(batch.last_step().body, BatchUnsent):
                return [ProviderFault(Fault.ACCOUNT, str(fault), free=True)] * len(batch.calls())
            self._context.breaker.pause_model(
                connection.spec.name, f"{connection.spec.name}'s batch API: {fault}"
            )
            return None

    async def _ensure_sent(self, batch: Batch, connection: Connection) -> str | None:
        """Send the batch if need be, and return the provider's id for it, or None if it has none yet.

        An earlier try may have got through, so the batch is looked for at the provider before it is sent again.
        """
        api = _batch_api(connection)
        last = batch.last_step()
        if isinstance(last.body, BatchSent):
            return last.body.id
        if isinstance(last.body, BatchSending):
            if last.body.runner != this_runner() and is_leased(last.body.runner, last.body.until):
                return None
            now = self._context.time.steady()
            is_settled = now > self._in_doubt_since.setdefault(last.seq, now) + _SECONDS_TO_APPEAR
            sent = await api.find_batch(batch.token, batch.planned.body.size, last.at / 1000)
            if sent:
                batch.record_sent(sent)
            if sent or not is_settled:
                return sent
        asked = self._requests(batch)
        if not batch.take_the_sending(last.seq, SECONDS_TO_SEND + _SECONDS_TO_APPEAR):
            return None
        if not self._is_still_covered(batch, connection):
            raise _PriceHasRisen
        try:
            sent = await asyncio.wait_for(api.send_batch(batch.token, asked), SECONDS_TO_SEND)
        except TimeoutError:
            return None
        except ProviderFault as fault:
            if fault.free and fault.kind is not Fault.TRANSIENT:
                # A gateway can fail after the provider has it.
                batch.record_unsent(str(fault))
            raise
        batch.record_sent(sent)
        return sent

    def _is_still_covered(self, batch: Batch, connection: Connection) -> bool:
        """Return whether each reservation covers its call if that is sent now. It may be from before a pause."""
        during = Span.of_a_call(now_ms())
        reserved = (
            self._ledger.event(attempt, Reserved, call).body for attempt, call in batch.calls()
        )
        return all(
            each.usd
            >= worst_case(connection.spec, each.input_bound, each.max_output, during=during)
            for each in reserved
        )


def _batch_api(connection: Connection) -> BatchClient:
    if not isinstance(connection.client, BatchClient):
        raise SetupFault(f"{connection.spec.name} has no batch API.")
    return connection.client
