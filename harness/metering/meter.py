"""Every paid call goes through here: reserve its worst case, make it, settle at what it really cost."""

import asyncio
import random
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from decimal import Decimal
from functools import partial

import tenacity

from harness.files import JsonObject
from harness.inputs.quantities import show_duration, show_usd
from harness.interfaces.attempt import Generation
from harness.interfaces.endings import Ended, Paused
from harness.interfaces.messages import (
    Completion,
    Fault,
    ProviderFault,
    Reply,
    Request,
    Stop,
    clean,
)
from harness.interfaces.registries import PROVIDERS
from harness.ledger import Journal, Ledger, Room
from harness.ledger.journal import OPEN, Closing
from harness.metering.caching import CacheChoice
from harness.metering.call_costs import usage_cost
from harness.metering.calls import Call, Connection, HungUp, ModelUnavailable, Relay
from harness.metering.clocks import Clocks
from harness.metering.fitting import fit
from harness.metering.price_rises import at_current_prices
from harness.providers.usage import (
    read_usage,
    time_of_the_next_call,
    usage_of,
)
from harness.records.attempt_events import CallClosed, Released, Reserved, Settled, Unconfirmed
from harness.records.events import Event, now_ms, of_kind
from harness.records.outcomes import Cause, Outcome
from harness.records.prices import Span, Usage
from harness.timeouts import awake_timeout

MAX_UNCONFIRMED_IN_A_ROW = 5
POLICY_TRIES = 3
_TRIES_AT_A_SILENT_ADDRESS = 4
_LONGEST_BACKOFF = 300
_FIRST_PAUSE = 0.02
_LONGEST_PAUSE = 2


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
        """Return whether to make the call again. A policy filter can misfire, so it gets several tries."""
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
        """Return the reservation to make, or None to wait for open reservations to close."""
        if room.halt:
            raise Paused(Cause.HALT, room.halt.message)
        if not self._clocks.has_stopped:
            room = replace(room, attempt_cap=room.attempt_cap - self.held_back)
        long_cache = self._wants_long_cache(call)
        output = self._connection.max_output
        if call.relay:
            long_cache = call.relay.long_cache
            output = min(output, call.relay.max_output or output)
        reserved = fit(
            call,
            self.spec,
            room,
            output=output,
            long_cache=long_cache,
            share=share,
            during=time_of_the_next_call(),
        )
        if reserved is None:
            self._before_waiting_for_money(room)
        return reserved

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
        is_asked_again = was_cut and call.relay is None and not self._clocks.has_stopped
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


def _delay(state: tenacity.RetryCallState) -> float:
    """Return what the server asked for, or else 1, 2, 4… seconds. Jitter keeps attempts from coming back together."""
    fault = state.outcome.exception() if state.outcome else None
    own = min(2.0 ** min(state.attempt_number - 1, 20), _LONGEST_BACKOFF)
    if isinstance(fault, ProviderFault) and fault.retry_after is not None:
        return max(fault.retry_after * random.uniform(1, 1.1), own / 20)
    return own * random.uniform(0.5, 1)
