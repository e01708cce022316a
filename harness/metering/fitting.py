"""Fitting a call's worst case into the money that is left. No call is made without a reservation from here."""

from decimal import Decimal
from functools import partial

from harness.inputs.quantities import show_usd
from harness.interfaces.endings import Ended, Paused
from harness.ledger import Room
from harness.metering.calls import Call
from harness.providers.usage import (
    worst_case,
    worst_case_rates,
)
from harness.records.attempt_events import Reserved
from harness.records.model import ModelSpec
from harness.records.outcomes import Cause, Outcome
from harness.records.prices import Span

OUTPUT_FLOOR = 1024
"""With room for fewer output tokens than this, the attempt ends."""


def fit(
    call: Call,
    spec: ModelSpec,
    room: Room,
    *,
    output: int,
    long_cache: bool,
    share: Decimal | None,
    during: Span,
) -> Reserved | None:
    """Return the reservation for a call of up to `output` tokens, or None to wait for open reservations to close.

    Open reservations usually give most of their money back. If there are none to wait for, the output limit is
    lowered to what the remaining money covers. It is also lowered to what is left of a worker's `share`.
    """
    cost = partial(worst_case, spec, call.input_bound, long_cache=long_cache, during=during)
    per_input, per_output = worst_case_rates(spec, call.input_bound, long_cache, during)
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
            return None
        if least > room.left:
            raise _out_of_money(room, least)
        output = int((room.left - for_input) // per_output)
    return Reserved(
        usd=cost(output),
        model=spec.name,
        input_bound=call.input_bound,
        max_output=output,
        lowered_by_the_campaign=is_lowered and not own_cap_binds,
        long_cache=long_cache,
        thread=call.thread,
        purpose=call.purpose,
    )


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
