"""No overspend, whatever the prices, usages, faults, crashes and concurrency."""

import asyncio
import random
from contextlib import suppress
from decimal import Decimal

from helpers import FastTime
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.interfaces.endings import Ended, Paused
from harness.interfaces.messages import Completion, Fault, ProviderFault, Reply, Request
from harness.ledger import LeaseLost, Ledger, Planned
from harness.metering.calls import Call, Connection
from harness.metering.clocks import Clocks
from harness.metering.meter import Meter
from harness.providers.compatible import PROVIDER
from harness.records.budget import Budget
from harness.records.model import GivenPrice, ModelSpec

rate = st.decimals("0", "40", places=2)
rates = st.fixed_dictionaries(
    dict.fromkeys(("input", "cache_read", "cache_write"), rate)
    | {"output": st.decimals("1", "80", places=2)}
)
STEP = 20_000


class Biller:
    """A provider that bills by its own arithmetic, whether or not its answer arrives."""

    def __init__(self, short, long, coin, after_each):
        self.short = short
        self.long = long
        self.coin = coin
        self.after_each = after_each
        self.bills = {}

    async def complete(self, request, max_output):
        coin = self.coin
        fate = self.coin.choice(["answer"] * 6 + ["refuse", "cut", "no_usage", "paid_failure"])
        if fate == "refuse":
            raise ProviderFault(Fault.TRANSIENT, "overloaded", free=True)
        prompt = coin.choice([int(request.system), coin.randint(1, int(request.system))])
        read = coin.randint(0, prompt)
        written = coin.choice([0, prompt - read])
        output = coin.choice([max_output, coin.randint(0, max_output)])
        price = self.long if prompt > STEP else self.short
        tokens = {
            "input": prompt - read - written,
            "cache_read": read,
            "cache_write": written,
            "output": output,
        }
        cost = sum(price[kind] * count for kind, count in tokens.items()) / 10**6
        self.bills[request.cache_key] = self.bills.get(request.cache_key, 0) + cost
        self.after_each()
        for _ in range(coin.randint(0, 5)):
            await asyncio.sleep(0)
        details = {"cached_tokens": read, "cache_write_tokens": written}
        usage = {
            "prompt_tokens": prompt,
            "completion_tokens": output,
            "prompt_tokens_details": details,
        }
        if fate in ("cut", "paid_failure"):
            raise ProviderFault(
                Fault.TRANSIENT, fate, usage=usage if fate == "paid_failure" else None
            )
        return Completion(Reply("Hm."), None if fate == "no_usage" else usage)


@settings(max_examples=40)
@given(
    short=rates,
    long=rates,
    cap=st.decimals("0.01", "6", places=2),
    total=st.none() | st.decimals("0.01", "8", places=2),
    helpers=st.integers(1, 8),
    seed=st.integers(0, 10**6),
)
def test_the_record_lies_between_the_providers_bill_and_the_cap(
    tmp_path_factory, short, long, cap, total, helpers, seed
):
    coin = random.Random(seed)
    names = ["c/1", "c/2"]
    prices = GivenPrice(**short, long_context={"above": STEP, **long}).prices(
        PROVIDER.write_factors, "standard"
    )
    spec = ModelSpec(
        model="compatible/x", name="x", max_output=coin.choice([500, 8000, 64_000]), prices=prices
    )

    def holds():
        for name in names:
            assert biller.bills.get(name, 0) <= ledger.attempt(name).spend.total <= cap
        spend = ledger.campaign("c").spend
        assert spend == ledger.attempt("c/1").spend + ledger.attempt("c/2").spend
        assert total is None or spend.total <= total

    async def helper(meter, name):
        with suppress(Ended, Paused, LeaseLost):
            for _ in range(6):
                bound = coin.choice([100, 5000, STEP, STEP + 1, 60_000])
                await meter.call(Call(Request(str(bound), [], input_bound=bound, cache_key=name)))

    async def lives(name):
        """Each runner's lease is up at once, so the next takes over with calls in flight, as after a crash."""
        tasks = []
        for _ in range(3):
            journal = ledger.claim(name, lease_seconds=-1)
            clocks = Clocks(Budget(max_usd=cap, max_time="999d"), journal.record, FastTime())
            meter = Meter(ledger, journal, clocks, Connection(spec, biller, asyncio.Semaphore(100)))
            tasks += [asyncio.create_task(helper(meter, name)) for _ in range(helpers)]
            for _ in range(coin.randint(0, 30)):
                await asyncio.sleep(0)
            for task in tasks[-helpers:] if coin.random() < 0.3 else ():
                task.cancel()
        for result in await asyncio.gather(*tasks, return_exceptions=True):
            assert result is None or isinstance(result, asyncio.CancelledError), result

    async def main():
        await asyncio.gather(*map(lives, names))

    with Ledger(str(tmp_path_factory.mktemp("meter")), create=True) as ledger:
        biller = Biller(short, long, coin, holds)
        plan = [Planned("p", "x", 1), Planned("p", "x", 2)]
        ledger.register("c", plan, set_hash="", attempt_cap=cap, cap=total, blobs={})
        asyncio.run(main())
        holds()
        for name in names:
            spend = ledger.attempt(name).spend
            assert spend.reserved == 0
            assert (
                spend.settled
                <= biller.bills.get(name, Decimal(0))
                <= spend.settled + spend.unconfirmed
            )
