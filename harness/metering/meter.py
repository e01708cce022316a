"""Every paid call goes through here: reserve its worst case, make it, settle at what it really cost."""

import asyncio
import random
import re
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property, partial
from typing import Protocol

import tenacity

from harness.files import JsonObject
from harness.inputs.quantities import show_duration, show_usd
from harness.interfaces.attempt import Generation
from harness.interfaces.endings import Ended, Paused
from harness.interfaces.messages import (
    MAIN,
    Completion,
    Fault,
    ProviderFault,
    Reply,
    Request,
    Stop,
    clean,
)
from harness.interfaces.provider import BatchResult, Client
from harness.interfaces.registries import PROVIDERS
from harness.ledger import Journal, Ledger, Room
from harness.ledger.blobs import Blobs
from harness.ledger.journal import OPEN, Closing
from harness.metering.bounds import fresh_bound
from harness.metering.caching import CacheChoice
from harness.metering.call_costs import usage_cost
from harness.metering.clocks import Clocks
from harness.metering.price_rises import at_current_prices
from harness.providers.usage import (
    read_usage,
    time_of_the_next_call,
    usage_of,
    worst_case,
    worst_case_rates,
)
from harness.records.attempt_events import CallClosed, Released, Reserved, Settled, Unconfirmed
from harness.records.events import Event, now_ms, of_kind
from harness.records.model import ModelSpec
from harness.records.outcomes import Cause, Outcome
from harness.records.prices import Span, Usage
from harness.timeouts import awake_timeout

OUTPUT_FLOOR = 1024
"""With room for fewer output tokens than this, the attempt ends."""
MAX_UNCONFIRMED_IN_A_ROW = 5
POLICY_TRIES = 3
_TRIES_AT_A_SILENT_ADDRESS = 4
_LONGEST_BACKOFF = 300
_FIRST_PAUSE = 0.02
_LONGEST_PAUSE = 2
LEAST_ASSUMED_OUTPUT = 8192


@dataclass
class Connection:
    """A model's client, shared by all of its attempts in one process."""

    spec: ModelSpec
    client: Client
    slots: asyncio.Semaphore
    most_calls: int | None = None
    """The limit on open calls over all of the campaign's runners. `slots` only spares this one from asking in vain."""
    has_answered: bool = False
    """Until the model has answered, a dead address is more likely a mistake in the set-up than an outage."""
    from_batches: dict[tuple[str, int], BatchResult] = field(default_factory=dict)
    """Results that are not on the ledger yet, by attempt and call."""
    sent_in_batches: dict[tuple[str, int], int] = field(default_factory=dict)
    """When the batch of each of those calls was sent."""
    max_output: int = field(init=False)

    def __post_init__(self) -> None:
        self.max_output = self.spec.max_output

    def lowers_its_limit(self, fault: ProviderFault, refused: int) -> bool:
        """Halve an output limit that was only assumed, if the server may have refused it. Return whether it was."""
        has_a_smaller_window = (
            fault.kind is Fault.OVERFLOW and 0 < (fault.limit or 0) < self.spec.context_window
        )
        names_the_limit = fault.kind is Fault.REJECTED and re.search(
            r"(?i)max\w*[_ ]tokens", str(fault)
        )
        can_be_lowered = "max_output" in self.spec.assumed and refused > LEAST_ASSUMED_OUTPUT
        if not (fault.free and can_be_lowered and (has_a_smaller_window or names_the_limit)):
            return False
        self.max_output = min(self.max_output, max(LEAST_ASSUMED_OUTPUT, refused // 2))
        return True


class Relay(Protocol):
    """An outside agent's own request, which is sent in place of one of ours."""

    max_output: int | None
    long_cache: bool

    @property
    def can_be_tried(self) -> bool:
        """This is false once the agent has hung up, or has been given a part of a reply."""

    async def send(
        self, client: Client, spec: ModelSpec, limit: int, on_progress: Callable[[], None]
    ) -> Completion: ...

    def record(self, reserve: Callable[[Blobs], Event[Reserved] | None]) -> Event[Reserved] | None:
        """Have the request stored with its reservation, if one is made."""


class ModelUnavailable(Paused):
    """No attempt of this model can go on, as when its account is empty. Other models are not affected."""

    def __init__(self, message: str) -> None:
        super().__init__(Cause.HALT, message)


class HungUp(Exception):
    """The agent no longer waits for a call that has not been made yet."""


@dataclass(frozen=True)
class Call:
    request: Request
    thread: str = MAIN
    purpose: str = ""
    context: Callable[[Reply], str | None] | None = None
    """This may turn the reply into a context that replaces the conversation. Both are recorded in one transaction."""
    relay: Relay | None = None
    share_left: Callable[[], Decimal] | None = None
    """What its conversation may still spend, if that has a share of the cap."""

    @cached_property
    def input_bound(self) -> int:
        return self.request.input_bound or fresh_bound(self.request)


class Meter:
    """The meter of one attempt and one model. It makes each call itself."""

    _reservation_state = OPEN

    def __init__(
        self,
        ledger: Ledger,
        journal: Journal,
        clocks: Clocks,
        connection: Connection,
        may_go_on: Callable[[], None] = lambda: None,
        *,
        is_for_helpers: bool = False,
    ) -> None:
        """`may_go_on` is asked before each reservation, and raises if it must not be made."""
        # Another runner may have recorded a rise since this one connected.
        self.spec = at_current_prices(
            connection.spec,
            ledger,
            journal.record.campaign,
            model=journal.record.model,
            for_helpers=is_for_helpers,
        )
        self.client = connection.client
        self.held_back = Decimal(0)
        """This much of the cap is kept for calls that are made after the clocks have stopped."""
        self.in_flight: Counter[str] = Counter()
        """The calls that the provider is working on, by conversation."""
        self.wound_down: set[str] = set()
        """The conversations in which no further call or retry may begin."""
        self._ledger = ledger
        self._journal = journal
        self._clocks = clocks
        self._connection = connection
        self._may_go_on = may_go_on
        self._unconfirmed_in_a_row = 0
        self._overrun = ""
        self._helper_model = self.spec.name if is_for_helpers else ""
        self._cache = CacheChoice(self.spec)
        if journal.record.length > 1:
            for event in of_kind(ledger.stored_events(journal.record.id, Settled), Settled):
                self._overrun = self._overrun or event.body.overrun
                if event.body.helper_model == self._helper_model and (
                    usage := usage_of(self.spec, event.body)
                ):
                    self._cache.note_call(event.body.thread, event.at / 1000, usage.prompt)

    async def call(self, call: Call) -> Generation:
        """Retry as long as the clocks allow. This raises `Ended`, `Paused`, or a `ProviderFault` for an overflow."""
        try:
            return await self._generate(call)
        except ProviderFault as fault:
            if (
                fault.kind is Fault.POLICY
                and call.relay
                and self._refusals_in_a_row(call) < POLICY_TRIES
            ):
                # Its stream had begun, so it is the agent that must try again.
                fault.kind = Fault.TRANSIENT
            if fault.kind is Fault.POLICY:
                raise Ended(Outcome.REFUSED, str(fault)) from None
            raise

    def check_overrun(self) -> None:
        if self._overrun:
            raise Ended(Outcome.OVERRUN, self._overrun)

    async def _generate(self, call: Call) -> Generation:
        """Make the call, and make it again after each fault that may pass."""
        faults: list[str] = []
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception(partial(self._is_worth_retrying, call)),
            wait=_delay,
            before_sleep=lambda state: faults.append(
                str(state.outcome and state.outcome.exception())
            ),
            sleep=lambda seconds: self._clocks.back_off(seconds, faults.pop()),
            reraise=True,
        )
        async for each in retrying:
            with each:
                async with self._clocks.queue_for(self._connection.slots):
                    with self._clocks.doing("waiting for the model"):
                        return await self._try(call, each.retry_state.attempt_number)
        raise AssertionError

    async def _try(self, call: Call, number: int) -> Generation:
        reservation = await self._reserve(call)
        reserved = reservation.body
        request = replace(
            call.request, input_bound=reserved.input_bound, long_cache=reserved.long_cache
        )
        self.in_flight[call.thread] += 1
        try:
            completion = await self._complete(request, reserved.max_output, call.relay)
        except ProviderFault as fault:
            if self._connection.lowers_its_limit(fault, reserved.max_output):
                fault.kind = Fault.TRANSIENT
            self._close_failed(reservation, fault, number, is_relayed=call.relay is not None)
            raise
        except asyncio.CancelledError:
            self._journal.close(
                _closing(Unconfirmed, reservation, why="The call was cut off by the harness.")
            )
            raise
        finally:
            self.in_flight[call.thread] -= 1
        return self._accept(reservation, call, completion)

    async def _complete(self, request: Request, max_output: int, relay: Relay | None) -> Completion:
        client = self.client
        if not PROVIDERS.get(self.spec.provider).reports_progress:
            return await client.complete(request, max_output)
        limit = self._clocks.silence_limit
        try:
            async with awake_timeout(limit) as start_afresh:
                if relay:
                    return await relay.send(client, self.spec, max_output, start_afresh)
                return await client.complete(replace(request, on_progress=start_afresh), max_output)
        except TimeoutError:
            self._clocks.refund(limit)
            raise ProviderFault(
                Fault.TRANSIENT, f"The reply made no progress for {show_duration(limit)}."
            ) from None

    def _is_worth_retrying(self, call: Call, error: BaseException) -> bool:
        """A policy filter can misfire, so it counts against the model only after several refusals in a row."""
        if call.thread in self.wound_down or (call.relay and not call.relay.can_be_tried):
            return False
        if not isinstance(error, ProviderFault):
            return False
        if error.kind is not Fault.POLICY:
            return error.is_retryable
        return self._refusals_in_a_row(call) < POLICY_TRIES

    def _refusals_in_a_row(self, call: Call) -> int:
        refusals = 0
        for event in self._ledger.events(self._journal.record.id, CallClosed):
            if event.body.thread == call.thread:
                if event.body.reply:
                    refusals = 0
                elif event.body.fault == Fault.POLICY:
                    refusals += 1
        return refusals

    async def _reserve(self, call: Call) -> Event[Reserved]:
        with ExitStack() as shown:
            return await self._reserve_when_there_is_room(call, shown)

    async def _reserve_when_there_is_room(self, call: Call, shown: ExitStack) -> Event[Reserved]:
        pause = _FIRST_PAUSE
        while True:
            self.check_overrun()
            if call.thread in self.wound_down:
                raise Ended(Outcome.GAVE_UP, "Its work is no longer needed.")
            if call.relay and not call.relay.can_be_tried:
                raise HungUp
            if not self._clocks.has_stopped:
                self._clocks.check()
            self._may_go_on()
            if self._unconfirmed_in_a_row >= MAX_UNCONFIRMED_IN_A_ROW:
                raise Paused(
                    Cause.OUTAGE, f"{self._unconfirmed_in_a_row} calls in a row reported no usage."
                )
            self._ledger.database.require_space()
            share = call.share_left() if call.share_left else None
            reserve = partial(
                self._journal.reserve,
                partial(self._fit, call, share),
                self.spec.base_url or "",
                self._connection.most_calls,
                self._reservation_state,
            )
            reservation = call.relay.record(reserve) if call.relay else reserve()
            if reservation:
                return reservation
            if pause == _FIRST_PAUSE:
                shown.enter_context(self._clocks.doing("waiting for other calls to end"))
            with self._clocks.waiting():
                await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)
            if pause == _LONGEST_PAUSE:
                self._ledger.evict_dead_runners(self._journal.record.campaign)

    def _fit(self, call: Call, share: Decimal | None, room: Room) -> Reserved | None:
        """Return the reservation to make, or None to wait for open reservations to close.

        Open reservations usually give most of their money back. If there are none to wait for, the output limit is
        lowered to what the remaining money covers. It is also lowered to what is left of a worker's `share`.
        """
        if room.halt:
            raise Paused(Cause.HALT, room.halt.message)
        if not self._clocks.has_stopped:
            room = replace(room, attempt_cap=room.attempt_cap - self.held_back)
        long_cache = self._wants_long_cache(call)
        output = self._connection.max_output
        if call.relay:
            long_cache = call.relay.long_cache
            output = min(output, call.relay.max_output or output)
        during = time_of_the_next_call()
        cost = partial(
            worst_case, self.spec, call.input_bound, long_cache=long_cache, during=during
        )
        per_input, per_output = worst_case_rates(self.spec, call.input_bound, long_cache, during)
        for_input = per_input * call.input_bound
        least = cost(min(OUTPUT_FLOOR, output))
        if share is not None and cost(output) > share:
            if least > share:
                raise Ended(
                    Outcome.COST_LIMIT,
                    f"Its next call could cost {show_usd(least)}, and {show_usd(share)} of its share is left.",
                )
            output = int((share - for_input) // per_output)
        own_cap_binds = room.left == room.attempt_left
        is_lowered = cost(output) > room.left
        if is_lowered:
            if (room.attempt if own_cap_binds else room.campaign).reserved:
                self._before_waiting_for_money(room)
                return None
            if least > room.left:
                raise _out_of_money(room, least)
            output = int((room.left - for_input) // per_output)
        return Reserved(
            usd=cost(output),
            model=self.spec.name,
            input_bound=call.input_bound,
            max_output=output,
            lowered_by_the_campaign=is_lowered and not own_cap_binds,
            long_cache=long_cache,
            thread=call.thread,
            purpose=call.purpose,
        )

    def _wants_long_cache(self, call: Call) -> bool:
        # A request without tools is a single question, whose prompt is never read from the cache again.
        return self._cache.is_long(call.thread) and bool(call.request.tools)

    def _before_waiting_for_money(self, room: Room) -> None:
        """Raise if it is of no use to wait for open reservations. Calls in flight end soon, so here it is."""

    def _accept(
        self, reservation: Event[Reserved], call: Call, completion: Completion
    ) -> Generation:
        self._connection.has_answered = True
        blobs = {"reply": completion.reply.to_bytes()}
        # This is exactly what a resumed attempt would see.
        reply = Reply.from_bytes(blobs["reply"])
        context = call.context and call.context(reply)
        if context:
            blobs["context"] = context.encode()
        was_cut = reply.stop is Stop.LENGTH and reservation.body.lowered_by_the_campaign
        is_asked_again = was_cut and call.relay is None
        if is_asked_again:
            # Its own cap had room for more, so the reply must not count against the model.
            blobs = {}
        said = {
            "version": str(completion.version)[:200],
            "request_id": clean(str(completion.request_id)[:200]),
        }
        closed: CallClosed
        if self.spec.prices is None:
            closed = _closing(Settled, reservation, usd=Decimal(0), **said)
        elif usage := read_usage(self.spec, completion.usage):
            closed = self._settled(reservation, completion.usage, usage, **said)
            self._unconfirmed_in_a_row = 0
            self._cache.note_call(call.thread, self._clocks.time.now(), usage.prompt)
        else:
            closed = _closing(Unconfirmed, reservation, why="The reply came without usage.", **said)
            if reservation.body.usd:
                self._unconfirmed_in_a_row += 1
        event = self._journal.close(closed, blobs)
        self.check_overrun()
        if is_asked_again:
            raise Paused(
                Cause.CAMPAIGN_CAP, "The campaign's cap is reached, and cut a reply short."
            )
        return Generation(reply, event, context or None)

    def _settled(
        self, reservation: Event[Reserved], raw: JsonObject | None, usage: Usage, **fields: str
    ) -> Settled:
        sent = self._time_of_sending(reservation)
        ended = min(max(sent, now_ms()), Span.of_a_call(sent).end)
        usage = replace(usage, during=Span(sent, ended))
        cost = usage_cost(usage, self.spec.prices)
        reserved = reservation.body.usd
        if cost > reserved:
            billed = f"The provider billed {show_usd(cost)} for a call that could cost {show_usd(reserved)} at most."
            self._overrun = fields["overrun"] = billed
        fields["helper_model"] = self._helper_model
        return _closing(Settled, reservation, usd=cost, usage=clean(raw), tokens=usage, **fields)

    def _time_of_sending(self, reservation: Event[Reserved]) -> int:
        return reservation.at

    def _close_failed(
        self,
        reservation: Event[Reserved],
        fault: ProviderFault,
        number: int,
        *,
        is_relayed: bool = False,
    ) -> None:
        fields = {"fault": fault.kind.value, "why": str(fault)}
        fields["request_id"] = clean(fault.request_id[:200])
        usage = read_usage(self.spec, fault.usage)
        if usage:
            self._journal.close(self._settled(reservation, fault.usage, usage, **fields))
        else:
            self._journal.close(
                _closing(Released if fault.free else Unconfirmed, reservation, **fields)
            )
        if usage or not fault.free:  # Paid failures eat a budget just as unconfirmed ones do.
            self._unconfirmed_in_a_row += 1
        self.check_overrun()
        name = self.spec.name
        place = self.spec.base_url or self.spec.folder
        if fault.kind is Fault.ACCOUNT:
            raise ModelUnavailable(
                f"{name}: check the key, the model's name and the account's credit. {fault}"
            )
        if fault.kind is Fault.REJECTED and not is_relayed:
            # An outside agent may mend its own request.
            raise Paused(Cause.REJECTED, f"{name} would not take a request at {place}. {fault}")
        if (
            fault.kind is Fault.UNREACHABLE
            and number >= _TRIES_AT_A_SILENT_ADDRESS
            and not self._connection.has_answered
        ):
            raise ModelUnavailable(f"{name} has not answered once at {place}. {fault}")
        if self._unconfirmed_in_a_row >= MAX_UNCONFIRMED_IN_A_ROW:
            raise Paused(
                Cause.OUTAGE,
                f"{self._unconfirmed_in_a_row} calls in a row failed and may have been billed. {fault}",
            )


def _closing(kind: type[Closing], reservation: Event[Reserved], **fields: object) -> Closing:
    """Make the event that closes a call. Unless `fields` gives a cost, its amount is the one that was reserved."""
    reserved = reservation.body
    about = {
        "call": reservation.seq,
        "usd": reserved.usd,
        "thread": reserved.thread,
        "purpose": reserved.purpose,
    }
    return kind.model_validate(about | fields)


def at_the_campaigns_cap(room: Room) -> Paused:
    return Paused(
        Cause.CAMPAIGN_CAP,
        f"The campaign's cap of {show_usd(room.campaign_cap or Decimal(0))} is reached.",
    )


def _out_of_money(room: Room, needed: Decimal) -> Exception:
    if needed <= room.attempt_left + room.attempt.reserved:
        return at_the_campaigns_cap(room)
    message = (
        f"The next call could cost {show_usd(needed)}, "
        f"and {show_usd(max(room.attempt_left, Decimal(0)))} is left."
    )
    if room.attempt.unconfirmed * 10 > room.attempt_cap:
        return Ended(
            Outcome.COST_UNCONFIRMED,
            f"{message} {show_usd(room.attempt.unconfirmed)} is unconfirmed.",
        )
    return Ended(Outcome.COST_LIMIT, message)


def _delay(state: tenacity.RetryCallState) -> float:
    """Return what the server asked for, or else 1, 2, 4… seconds. Jitter keeps attempts from coming back together."""
    fault = state.outcome.exception() if state.outcome else None
    own = min(2.0 ** min(state.attempt_number - 1, 20), _LONGEST_BACKOFF)
    if isinstance(fault, ProviderFault) and fault.retry_after is not None:
        return max(fault.retry_after * random.uniform(1, 1.1), own / 20)
    return own * random.uniform(0.5, 1)
