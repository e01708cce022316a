"""Pausing one attempt with `erdos stop`, and giving one up for good."""

import threading

from helpers import TRUE, wait_until
from scripted import Turn, bash, fail

import harness
from harness.ledger import Halt
from harness.records.campaign_events import Resumed
from harness.records.events import now_ms
from harness.records.setup import Setup
from harness.report.live.status import campaign_status
from harness.runner.context import Concurrency


def test_a_paused_attempt_can_be_given_up_and_the_score_says_so(lab, serve):
    lab.file("set/a.lean", TRUE.read_text() + "-- unwelcome")
    lab.file("set/b.lean", TRUE.read_text())
    server = serve(
        lambda seen: fail(422, message="Never.") if "unwelcome" in seen.task else Turn("Hm.")
    )
    lab.run(server, lab.folder / "set", limits=Concurrency(attempts=1))
    paused, other = campaign_status(lab.ledger, "test")["attempts"]
    assert paused["state"] == "paused"
    assert "Never." in paused["message"]
    assert other["outcome"] == "gave_up"
    assert lab.resume().outcome is None
    assert lab.result.is_fault is True

    assert "Name it" in lab.erdos("stop", "test", "--end", status=2).stderr
    lab.erdos("stop", "test/1", "--end")
    report = lab.report()
    assert report["is_score"] is True
    assert report["models"][0]["planned"] == 2
    assert report["models"][0]["outcomes"] == {"abandoned": 1, "gave_up": 1}
    assert "abandoned by the operator, and count as unsolved" in lab.erdos("report", "test").stdout
    assert harness.audit_campaign("test", seal=report["seal"], results=lab.results)["faults"] == []


def test_a_resumed_campaign_is_not_called_paused_while_its_runner_gets_ready(
    small, serve, monkeypatch
):
    def state():
        return campaign_status(small.ledger, "test")["state"]

    def resume():
        since = len(small.ledger.registration("test").events)
        small.ledger.resume("test", Resumed(harness="", changed={}, setup=Setup()), since=since)

    small.run(serve(lambda seen: fail(422, message="Never.")), small.problems)
    assert state() == "paused"
    resume()
    assert state() == "resuming"
    said = small.erdos("status", "test").stdout
    assert "its runner is getting ready" in said
    assert "erdos resume" not in said

    with monkeypatch.context() as later:
        later.setattr("harness.report.live.status.now_ms", lambda: now_ms() + 300_000)
        assert state() == "paused"

    small.ledger.halt("test", Halt("Stop."))
    assert state() == "paused"

    small.resume()  # Its runner meets the same fault.
    assert state() == "paused"

    with monkeypatch.context() as dying:
        dying.setattr("harness.ledger.Ledger.seal", lambda *_: None)
        small.resume()
    assert state() == "paused"


def test_one_live_attempt_can_be_paused_and_another_ended_while_a_third_goes_on(lab, serve):
    may_end = threading.Event()
    server = serve(
        lambda seen: (
            Turn("Hm.")
            if may_end.is_set()
            else Turn(calls=bash(f"echo {seen.step}").calls, delay=0.2)
        )
    )
    runner = lab.start("run", TRUE, "--name=test", "--attempts=3", "--yes", *server.arguments())
    wait_until(lambda: server.requests > 6)
    lab.erdos("stop", "test/1")
    lab.erdos("stop", "test/2", "--end")
    may_end.set()
    assert runner.wait(120) == 3
    assert [attempt.outcome for attempt in lab.ledger.attempts("test")] == [
        None,
        "abandoned",
        "gave_up",
    ]
    assert lab.resume().outcome == "gave_up"
    assert lab.ledger.campaign("test").spend.total == server.bill
