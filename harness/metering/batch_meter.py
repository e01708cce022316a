"""The meter of an attempt whose call goes through its provider's batch API."""

from harness.interfaces.attempt import Generation
from harness.interfaces.endings import Paused
from harness.interfaces.messages import Completion
from harness.ledger import Room
from harness.ledger.batches import waiting_call
from harness.ledger.journal import FOR_A_BATCH
from harness.metering.calls import Call
from harness.metering.fitting import at_the_campaigns_cap
from harness.metering.meter import Meter
from harness.records.attempt_events import Reserved
from harness.records.events import Event
from harness.records.outcomes import Cause


class BatchMeter(Meter):
    _reservation_state = FOR_A_BATCH

    async def _generate(self, call: Call) -> Generation:
        """Reserve and pause. The attempt comes back here when its batch has a result for it."""
        reservation = waiting_call(self._ledger, self._journal.record.id)
        if reservation is None:
            reservation = await self._reserve(call)
        result = self._connection.from_batches.pop((reservation.chain, reservation.seq), None)
        if isinstance(result, Completion):
            return self._accept(reservation, call, result)
        if result is None:
            raise Paused(Cause.BATCH, "It waits for its batch.")
        self._close_failed(reservation, result, 1)
        if self._is_worth_retrying(call, result):
            raise Paused(Cause.BATCH_FAILED, f"Its request in a batch failed. {result}")
        raise result

    def _time_of_sending(self, reservation: Event[Reserved]) -> int:
        sent = self._connection.sent_in_batches[reservation.chain, reservation.seq]
        return max(reservation.at, sent)

    def _wants_long_cache(self, call: Call) -> bool:
        return False

    def _before_waiting_for_money(self, room: Room) -> None:
        """Pause instead, since the open reservations close only when their batch is done."""
        raise at_the_campaigns_cap(room)
