"""Every paid call goes through here: reserve its worst case, make it, settle at what it really cost."""

import asyncio
import random
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial
from typing import Any

import tenacity

from harness.budget.clocks import Clocks
from harness.budget.endings import Cause, Ended, Paused
from harness.ledger import Event, Journal, Ledger, Outcome, Room
from harness.ledger.batches import waiting_call
from harness.ledger.journal import HELD, OPEN
from harness.models import Completion, Fault, Model, ModelSpec, ProviderFault, Reply, Request
from harness.models.prices import STANDARD, GivenPrice
from harness.models.protocol import clean
from harness.models.usage import Usage, read_usage
from harness.timeouts import awake_timeout
from harness.units import show_duration, show_usd

OUTPUT_FLOOR = 1024
"""With room for fewer output tokens than this, the attempt ends."""
MAX_UNCONFIRMED_IN_A_ROW = 5
POLICY_TRIES = 3
_TRIES_AT_A_SILENT_ADDRESS = 4
_LONGEST_BACKOFF = 300
_UNMETERED = GivenPrice(input=Decimal(0), output=Decimal(0)).prices("command", STANDARD)


@dataclass
class Provider:
    """A model's client, shared by all of its attempts in one process."""

    spec: ModelSpec
    model: Model
    slots: asyncio.Semaphore
    most_calls: int | None = None
    """At once, over all of the campaign's runners. `slots` only spares this one from asking the ledger in vain."""
    has_answered: bool = False
    """Until it has, a dead address is more likely a mistake in the set-up than an outage."""
    from_batches: dict[tuple[str, int], Completion | ProviderFault] = field(default_factory=dict)
    """Results that are not on the ledger yet, by attempt and call."""


@dataclass(frozen=True)
class Call:
    request: Request
    input_bound: int
    """No fewer than the tokens in the request."""
    labels: dict[str, Any] = field(default_factory=dict)
    """Recorded with the reservation and the reply."""
    extra_blobs: Callable[[Reply], dict[str, bytes]] = lambda _: {}
    """What follows from the reply and must be recorded in the same transaction."""
    is_closing: bool = False
    """Made after the attempt's work, off its clocks, with the money that was held back."""


@dataclass(frozen=True)
class Answer:
    reply: Reply
    event: Event
    blobs: dict[str, bytes]


class Meter:
    def __init__(
        self,
        ledger: Ledger,
        journal: Journal,
        clocks: Clocks,
        provider: Provider,
        may_go_on: Callable[[], None] = lambda: None,
    ) -> None:
        """`may_go_on` is asked before each reservation, and raises if it must not be made."""
        self.spec = provider.spec
        self.held_back = Decimal(0)
        self.in_flight = 0
        self._ledger, self._journal, self._clocks, self._provider = ledger, journal, clocks, provider
        self._prices, self._may_go_on = provider.spec.prices or _UNMETERED, may_go_on
        self._unconfirmed_in_a_row = 0
        self._overrun: str | None = None
        if journal.record.length > 1:
            settled = ledger.events(journal.record.id, ["settled"])
            self._overrun = next((event.data["overrun"] for event in settled if "overrun" in event.data), None)

    async def call(self, call: Call) -> Answer:
        """Retries as long as the clocks allow. Raises `Ended`, `Paused`, or an overflow or a policy refusal."""
        if self.spec.is_batched:
            return await self._from_a_batch(call)
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception(partial(self._is_worth_retrying, call)),
            wait=_delay,
            sleep=self._clocks.back_off,
            reraise=True,
        )
        async for each in retrying:
            with each:
                async with self._clocks.queue_for(self._provider.slots):
                    return await self._try(call, each.retry_state.attempt_number)
        raise AssertionError

    def check_overrun(self) -> None:
        if self._overrun:
            raise Ended(Outcome.OVERRUN, self._overrun)

    async def _try(self, call: Call, number: int) -> Answer:
        reservation = await self._reserve(call)
        self.in_flight += 1
        try:
            completion = await self._complete(call.request, reservation.data["max_output"])
        except ProviderFault as fault:
            self._close_failed(reservation, call, fault, number)
            raise
        except asyncio.CancelledError:
            self._journal.keep(reservation.seq, "The call was cut off by the harness.")
            raise
        finally:
            self.in_flight -= 1
        return self._accept(reservation, call, completion)

    async def _complete(self, request: Request, max_output: int) -> Completion:
        if self.spec.api == "command":  # A program says nothing until it has finished.
            return await self._provider.model.complete(request, max_output)
        limit = self._clocks.silence_limit
        try:
            async with awake_timeout(limit) as start_afresh:
                return await self._provider.model.complete(replace(request, on_progress=start_afresh), max_output)
        except TimeoutError:
            self._clocks.refund(limit)
            raise ProviderFault(Fault.TRANSIENT, f"The reply made no progress for {show_duration(limit)}.") from None

    def _is_worth_retrying(self, call: Call, error: BaseException) -> bool:
        """A policy filter can misfire, so it counts against the model only after several refusals in a row."""
        if not isinstance(error, ProviderFault) or error.kind is not Fault.POLICY:
            return isinstance(error, ProviderFault) and error.is_passing
        refusals = 0
        for event in self._ledger.events(self._journal.record.id, ["settled", "unconfirmed", "released"]):
            if event.data.get("thread") == call.labels.get("thread"):
                refusals = 0 if "reply" in event.blobs else refusals + (event.data.get("fault") == Fault.POLICY)
        return refusals < POLICY_TRIES

    async def _from_a_batch(self, call: Call) -> Answer:
        """Reserve and pause. The attempt comes back here when its batch has a result for it."""
        reservation = waiting_call(self._ledger, self._journal.record.id) or await self._reserve(call)
        result = self._provider.from_batches.pop((reservation.chain, reservation.seq), None)
        if isinstance(result, Completion):
            return self._accept(reservation, call, result)
        if result is None:
            raise Paused(Cause.BATCH, "It waits for its batch.")
        self._close_failed(reservation, call, result, 1)
        if self._is_worth_retrying(call, result):
            raise Paused(Cause.BATCH_FAILED, f"Its request in a batch failed. {result}")
        raise result

    def _accept(self, reservation: Event, call: Call, completion: Completion) -> Answer:
        self._provider.has_answered = True
        answer = self._close(reservation, call, completion)
        self.check_overrun()
        return answer

    async def _reserve(self, call: Call) -> Event:
        pause = 0.02
        while True:
            self.check_overrun()
            if not call.is_closing:
                self._clocks.check()
            self._may_go_on()
            if self._unconfirmed_in_a_row >= MAX_UNCONFIRMED_IN_A_ROW:
                raise Paused(Cause.OUTAGE, f"{self._unconfirmed_in_a_row} calls in a row reported no usage.")
            self._ledger.database.require_space()
            lane = (self.spec.base_url or "", self._provider.most_calls, HELD if self.spec.is_batched else OPEN)
            if reservation := self._journal.reserve(lambda room: self._fit(call, room), *lane):
                return reservation
            with self._clocks.waiting():
                await asyncio.sleep(pause)
            if (pause := min(2 * pause, 2)) == 2:
                self._ledger.evict_dead_runners(self._journal.record.campaign)

    def _fit(self, call: Call, room: Room) -> tuple[Decimal, dict[str, Any]] | None:
        """The reservation to make, or None to wait for open ones, which usually give most of their money back."""
        if room.halt:
            raise Paused(Cause.HALT, room.halt.message)
        room = room if call.is_closing else replace(room, attempt_cap=room.attempt_cap - self.held_back)
        per_input, per_output = self.spec.dearest_tokens(call.input_bound)
        for_input, output = per_input * call.input_bound, self.spec.max_output
        if for_input + per_output * output > room.left:
            own_cap_binds = room.left == room.attempt_left
            if (room.attempt if own_cap_binds else room.campaign).reserved:
                if self.spec.is_batched:
                    raise _at_the_campaigns_cap(room)
                return None
            output = int((room.left - for_input) // per_output) if per_output and room.left > for_input else 0
            if output < (floor := min(OUTPUT_FLOOR, self.spec.max_output)):
                raise _out_of_money(room, for_input + per_output * floor)
        data = {**call.labels, "model": self.spec.name, "input_bound": call.input_bound, "max_output": output}
        return for_input + per_output * output, data

    def _close(self, reservation: Event, call: Call, completion: Completion) -> Answer:
        content = completion.reply.to_bytes()
        reply = Reply.from_bytes(content)  # Exactly what a resumed attempt would see.
        blobs = {"reply": content, **call.extra_blobs(reply)}
        data = {**call.labels, "version": str(completion.version)[:200]}
        if self.spec.prices is None:
            return Answer(reply, self._journal.settle(reservation.seq, Decimal(0), data, blobs), blobs)
        if usage := read_usage(self.spec.api, completion.usage):
            return Answer(
                reply, self._settle(reservation, usage, data | {"usage": clean(completion.usage)}, blobs), blobs
            )
        self._unconfirmed_in_a_row += reservation.data["usd"] != "0"
        return Answer(reply, self._journal.keep(reservation.seq, "The reply came without usage.", data, blobs), blobs)

    def _settle(self, reservation: Event, usage: Usage, data: dict[str, Any], blobs: dict[str, bytes]) -> Event:
        cost, reserved = self._prices.cost(usage), Decimal(reservation.data["usd"])
        if cost > reserved:
            self._overrun = (
                f"The provider billed {show_usd(cost)} for a call that could cost {show_usd(reserved)} at most."
            )
            data = data | {"overrun": self._overrun}
        self._unconfirmed_in_a_row = 0
        return self._journal.settle(reservation.seq, cost, data, blobs)

    def _close_failed(self, reservation: Event, call: Call, fault: ProviderFault, number: int) -> None:
        data = {**call.labels, "fault": fault.kind.value}
        if usage := read_usage(self.spec.api, fault.usage):
            in_a_row = self._unconfirmed_in_a_row
            self._settle(reservation, usage, data | {"usage": clean(fault.usage), "why": str(fault)}, {})
            self._unconfirmed_in_a_row = in_a_row + 1  # Paid failures eat a budget just as unconfirmed ones do.
        elif fault.free:
            self._journal.release(reservation.seq, str(fault), data)
        else:
            self._journal.keep(reservation.seq, str(fault), data)
            self._unconfirmed_in_a_row += 1
        self.check_overrun()
        name, place = self.spec.name, self.spec.base_url or self.spec.folder
        if fault.kind is Fault.ACCOUNT:
            raise Paused(Cause.HALT, f"{name}: check the key, the model's name and the account's credit. {fault}")
        if fault.kind is Fault.REJECTED:
            raise Paused(Cause.REJECTED, f"{name} would not take a request at {place}. {fault}")
        if fault.kind is Fault.UNREACHABLE and number >= _TRIES_AT_A_SILENT_ADDRESS and not self._provider.has_answered:
            raise Paused(Cause.HALT, f"{name} has not answered once at {place}. {fault}")
        if self._unconfirmed_in_a_row >= MAX_UNCONFIRMED_IN_A_ROW:
            raise Paused(
                Cause.OUTAGE, f"{self._unconfirmed_in_a_row} calls in a row failed and may have been billed. {fault}"
            )


def _at_the_campaigns_cap(room: Room) -> Paused:
    return Paused(Cause.CAMPAIGN_CAP, f"The campaign's cap of {show_usd(room.campaign_cap or Decimal(0))} is reached.")


def _out_of_money(room: Room, needed: Decimal) -> Exception:
    if needed <= room.attempt_left + room.attempt.reserved:
        return _at_the_campaigns_cap(room)
    message = (
        f"The next call could cost {show_usd(needed)}, and {show_usd(max(room.attempt_left, Decimal(0)))} is left."
    )
    if room.attempt.unconfirmed * 10 > room.attempt_cap:
        return Ended(Outcome.COST_UNCONFIRMED, f"{message} {show_usd(room.attempt.unconfirmed)} is unconfirmed.")
    return Ended(Outcome.COST_LIMIT, message)


def _delay(state: tenacity.RetryCallState) -> float:
    """What the server asked for, or else 1, 2, 4… seconds. Jitter keeps attempts from coming back together."""
    fault = state.outcome.exception() if state.outcome else None
    own = min(2.0 ** min(state.attempt_number - 1, 20), _LONGEST_BACKOFF)
    if isinstance(fault, ProviderFault) and fault.retry_after is not None:
        return max(fault.retry_after * random.uniform(1, 1.1), own / 20)
    return own * random.uniform(0.5, 1)
