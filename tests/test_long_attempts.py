"""Clocks, outages, compaction and helpers."""

import threading
from decimal import Decimal

import pytest
from helpers import PROOF, TRUE, WaitingTime, running
from scripted import Turn, bash, call, fail, in_order, one_by_one, write

from harness.runner.context import Concurrency

DELEGATING = ["bash", "edit", "submit", "delegate"]

ONE_QUESTION = """track = "asymob"
[[problem]]
id = "sum"
statement = "What is 1 + 1?"
private = { verification = "symbolic", answer = "2" }
"""


def test_working_time_ends_an_attempt_in_the_middle_of_a_call(small, serve):
    hold = threading.Event()
    server = serve(in_order(Turn(hold=hold)))
    small.time = WaitingTime(lambda: server.requests)
    attempt = small.run(server, max_working_time=0.5)
    assert not hold.is_set()
    hold.set()
    assert attempt.outcome == "working_time_limit"
    assert attempt.spend.unconfirmed >= server.bill > 0
    assert small.report()["is_score"]


def test_wall_time_ends_an_attempt_in_the_middle_of_a_command_and_its_file_is_checked(lab, serve):
    server = serve(in_order(bash(f"cat > Solution.lean <<'END'\n{PROOF}END\nsleep 200123")))
    lab.time = WaitingTime(lambda: running("sleep\x00200123"))
    attempt = lab.run(server, max_time=0.5)
    assert attempt.outcome == "proved"
    assert lab.events("tool") == []


@pytest.mark.slow
def test_hours_of_outage_cost_neither_money_nor_working_time(small, serve):
    server = serve(
        one_by_one(
            bash("true"), *[fail(529, "overloaded_error")] * 100, write(PROOF), call("submit")
        )
    )
    attempt = small.run(server, api="anthropic", max_working_time="10m")
    assert attempt.outcome == "correct"
    assert attempt.spend.total == server.bill
    assert attempt.wall_seconds > 3 * 3600


def test_an_endless_outage_meets_the_wall_clock(small, serve):
    attempt = small.run(
        serve(lambda seen: fail(503) if seen.step else call("resources")), max_time="1h"
    )
    assert attempt.outcome == "wall_time_limit"
    assert attempt.spend.unconfirmed == 0
    assert (
        "ran out of wall time after losing it to a pause or an outage"
        in small.report()["not_a_score"][0]
    )


def test_an_outage_before_the_first_reply_costs_no_attempt(small, serve):
    server = serve(lambda seen: fail(503))
    attempt = small.run(server, max_time="1h")
    assert attempt.outcome is None
    assert attempt.spend.total == 0
    assert small.result.is_fault is True
    server.script = in_order(write(PROOF), call("submit"))
    assert small.resume().outcome == "correct"
    assert small.report()["is_score"] is True


def test_calls_that_may_have_been_billed_pause_the_attempt_before_they_eat_its_budget(small, serve):
    server = serve(lambda seen: fail(500) if seen.step else bash("true"))
    attempt = small.run(server)
    assert attempt.outcome is None
    assert small.result.is_fault is True
    assert len(small.events("unconfirmed")) == 5
    server.script = in_order(bash("true"), write(PROOF), call("submit"))
    assert small.resume().outcome == "correct"


def test_a_paused_attempt_is_tried_again_if_the_budget_says_so(small, serve):
    server = serve(one_by_one(bash("true"), *[fail(500)] * 7, write(PROOF), call("submit")))
    attempt = small.run(server, retry_paused_after="30m", max_usd=300)
    assert attempt.outcome == "correct"
    assert attempt.wall_seconds > 1800 > attempt.working_seconds


def test_a_cap_reached_with_much_unconfirmed_has_its_own_outcome(small, serve):
    attempt = small.run(serve(lambda seen: fail(502)), max_usd="0.25")
    assert attempt.outcome == "cost_unconfirmed"
    assert attempt.spend.unconfirmed <= Decimal("0.25")
    assert "ran out of money after failed calls" in small.report()["not_a_score"][0]


def test_a_dead_address_pauses_the_campaign_and_costs_nothing(small, serve):
    server = serve(in_order())
    server.__exit__()
    attempt = small.run(server)
    assert attempt.outcome is None
    assert attempt.spend.total == 0
    assert attempt.began is None
    assert "has not answered once" in small.result.halt.message


def test_settings_that_a_provider_always_refuses_burn_no_attempt(small, serve):
    server = serve(lambda seen: fail(400))
    small.run(server, attempts=20, limits=Concurrency(attempts=1))
    assert server.requests == 5
    assert small.result.is_fault is True
    assert small.result.unended == 20


def test_a_bill_above_the_reservation_is_recorded_stops_the_attempt_and_is_flagged(small, serve):
    server = serve(in_order(Turn(calls=write(PROOF).calls, extra_input=10**6)))
    attempt = small.run(server, max_usd=1)
    assert attempt.outcome == "overrun"
    assert server.requests == 1
    assert attempt.spend.settled == server.bill > 2
    assert [flag["kind"] for flag in small.report()["flags"]] == ["overrun"]


def test_attempts_that_the_campaigns_cap_cuts_off_stay_planned(small, serve):
    server = serve(lambda seen: Turn("Hm.", output=5000))
    small.run(server, attempts=20, max_total_usd="0.5", limits=Concurrency(attempts=3))
    figures = small.report()["models"][0]
    assert Decimal("0.45") < server.bill == Decimal(figures["cost_usd"]) <= Decimal("0.5")
    assert figures["planned"] == sum(figures["outcomes"].values()) == 20
    assert figures["outcomes"]["not_started"] > 10
    assert "cost_limit" not in figures["outcomes"]
    assert not small.result.is_fault

    small.resume(max_total_usd=Decimal(10))
    assert small.report()["models"][0]["outcomes"] == {"gave_up": 20}
    assert small.report()["not_a_score"] == [
        "The campaign's cap was changed after it was registered."
    ]


def test_a_reply_that_the_campaigns_cap_cuts_short_is_asked_for_again(lab, serve):
    problems = lab.file("set.toml", ONE_QUESTION)
    server = serve(lambda _: Turn("And so", stop="length", output=10**6))
    attempt = lab.run(server, problems, max_total_usd="0.05")
    assert attempt.outcome is None
    assert attempt.spend.settled == server.bill
    assert server.requests == 1

    server.script = lambda _: Turn("The final answer is: 2")
    assert lab.resume(max_total_usd=Decimal(10)).outcome == "correct"
    assert lab.json("audit", "test")["ok"]


def test_a_reply_that_the_attempts_own_cap_cuts_short_counts(lab, serve):
    server = serve(lambda _: Turn("And so", stop="length", output=10**6))
    assert (
        lab.run(server, lab.file("set.toml", ONE_QUESTION), max_usd="0.05").outcome == "truncated"
    )


def test_calls_to_one_provider_are_limited_and_queueing_is_not_working(small, serve):
    two_are_open = threading.Event()

    def script(seen):
        if server.requests >= 2:
            two_are_open.set()
        return Turn("Hm.", hold=two_are_open, delay=0.2)

    server = serve(script)
    small.run(server, attempts=6, limits=Concurrency(attempts=6, calls=2))
    assert server.most_at_once == 2
    last = small.ledger.attempt("test/6")
    assert last.wall_seconds - last.working_seconds > 0.4


def talker(steps, on_request=lambda seen: None):
    """Fills its context for `steps` steps, then proves the theorem."""
    done = iter(range(10**6))

    def script(seen):
        instead = on_request(seen)
        if instead:
            return instead
        if "Call no tool" in seen.last:
            return Turn("NOTES: the file `kept` matters.")
        step = next(done)
        if step < steps:
            return bash(f"touch kept; seq {step} {step + 1500}")
        return [write(PROOF), call("submit")][step - steps]

    return script


@pytest.mark.parametrize("api", ["anthropic", "openai", "compatible"])
def test_a_long_conversation_is_compacted_before_the_window_and_the_ledger_keeps_it_all(
    small, serve, api
):
    server = serve(talker(30))
    attempt = small.run(server, api=api, model={"context_window": 24_000, "max_output": 2000})
    assert attempt.outcome == "correct"
    assert max(len(str(seen.body)) // 4 for seen in server.seen) < 22_000
    assert sum(event.data.get("purpose") == "compaction" for event in small.events("settled")) >= 2
    assert "NOTES: the file `kept` matters." in server.seen[-1].task
    assert server.seen[-1].task.startswith(server.seen[0].task)
    assert attempt.spend.settled == server.bill
    assert len(small.events("tool")) == 31


@pytest.mark.slow
def test_compaction_comes_before_a_dearer_price_tier(lab, serve):
    price = "price = { input = 2, output = 10, long_context = { above = 15000, input = 20, output = 100 } }"
    model = lab.file(
        "model.toml", f'model = "compatible/local"\nlimit_bounds_reasoning = true\n{price}\n'
    )
    server = serve(talker(20))
    report = lab.json(
        "run", TRUE, "--name=test", "--model", model, "--base-url", server.url(), "--yes"
    )
    assert report["models"][0]["solved"] == 1
    # The server knows only the cheap rates.
    assert Decimal(report["models"][0]["cost_usd"]) == server.bill
    assert (
        8000
        < max(event.data["usage"]["prompt_tokens"] for event in lab.events("settled"))
        <= 15_000
    )


def test_an_overflow_error_is_recovered_from(small, serve):
    overflow = fail(400, "context_length_exceeded")
    server = serve(talker(12, lambda seen: overflow if len(str(seen.body)) > 40_000 else None))
    assert small.run(server).outcome == "correct"
    assert len(small.events("released")) >= 2


def test_a_tool_call_in_place_of_notes_is_followed_by_a_request_with_no_tools(small, serve):
    server = serve(
        talker(12, lambda seen: bash("ls") if "Call no tool" in seen.last and seen.tools else None)
    )
    assert (
        small.run(server, model={"context_window": 24_000, "max_output": 2000}).outcome == "correct"
    )
    contexts = [
        small.ledger.blob(e.blobs["context"])
        for e in small.events("settled")
        if "context" in e.blobs
    ]
    assert contexts
    assert all(b"NOTES: the file `kept` matters." in context for context in contexts)


def test_a_conversation_is_kept_whole_while_the_model_writes_no_notes(small, serve):
    server = serve(talker(12, lambda seen: Turn(" ") if "Call no tool" in seen.last else None))
    assert (
        small.run(server, model={"context_window": 24_000, "max_output": 2000}).outcome == "correct"
    )
    assert any(event.data.get("purpose") == "compaction" for event in small.events("settled"))
    assert server.seen[-1].task == server.seen[0].task
    assert len(server.seen[-1].results) == 13


def test_a_task_that_can_never_fit_has_its_own_outcome(small, serve):
    assert (
        small.run(serve(lambda seen: fail(400, "context_length_exceeded"))).outcome
        == "context_overflow"
    )


def test_helpers_work_at_once_in_the_same_workspace_and_report_back(small, serve):
    def script(seen):
        if "You are a helper" not in seen.task:
            return in_order(
                call("delegate", tasks=["part-a", "part-b", "part-c"]), bash("cat part-*")
            )(seen)
        part = next(name for name in ("part-a", "part-b", "part-c") if name in seen.task)
        assert seen.tools == ["bash", "edit"]
        meet = f"echo {part} > {part}; until [ $(ls part-* | wc -l) = 3 ]; do sleep 0.05; done"
        return in_order(bash(meet), Turn(f"{part} is done"))(seen)

    server = serve(script)
    attempt = small.run(server, tools=DELEGATING)
    reports, files = server.seen[-1].results
    assert (
        reports
        == "Helper 1: part-a is done\n\nHelper 2: part-b is done\n\nHelper 3: part-c is done"
    )
    assert files.split() == ["part-a", "part-b", "part-c"]
    assert attempt.spend.total == server.bill


def test_eight_helpers_with_four_dollar_calls_send_at_most_ten_dollars(small, serve):
    def script(seen):
        if "You are a helper" not in seen.task:
            return call("delegate", tasks=[f"part {n}" for n in range(8)])
        return Turn(calls=[("bash", {"command": f"echo {seen.step}"})], output=400_000, delay=0.1)

    server = serve(script)
    attempt = small.run(
        server,
        tools=DELEGATING,
        max_helpers=8,
        model={"max_output": 400_000, "context_window": 10**7},
    )
    assert attempt.outcome == "cost_limit"
    assert 9 < server.bill == attempt.spend.total <= 10
