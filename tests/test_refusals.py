"""A refusal does not end the built-in agent's attempt, although a filter refuses the same turn again and again."""

import pytest
from helpers import PROOF
from scripted import Turn, bash, behind_a_filter, call, fail, one_by_one, write

ALARM = bash("printf 'false-%s' alarm")
SUBMIT = call("submit")
REFUSAL = Turn(stop="refusal")
POLICY_ERROR = fail(400, "invalid_prompt")


@pytest.mark.parametrize(
    ("api", "refusal"),
    [("anthropic", REFUSAL), ("openai", POLICY_ERROR), ("compatible", REFUSAL)],
)
def test_the_refused_step_is_taken_back_and_the_rest_is_kept(small, serve, api, refusal):
    script = one_by_one(bash("echo early"), ALARM, write(PROOF), SUBMIT)
    server = serve(behind_a_filter(script, "false-alarm", refusal))
    attempt = small.run(server, api=api)
    assert attempt.outcome == "correct"
    assert server.seen[-1].results[0] == "early"
    assert "filter declined" in server.seen[-1].said[-1]
    assert attempt.spend.total == server.bill
    assert small.json("audit", "test")["ok"]


def test_a_refused_replys_calls_are_not_run(small, serve):
    refused = Turn(calls=[("bash", {"command": "touch made"})], stop="refusal")
    server = serve(one_by_one(bash("true"), refused, bash("ls; echo listed"), write(PROOF), SUBMIT))
    assert small.run(server).outcome == "correct"
    assert server.seen[-1].results[0] == "listed"


def test_if_that_is_refused_too_it_starts_from_its_notes(small, serve):
    turns = [
        call("notes", add="Try induction."),
        bash("true"),
        REFUSAL,
        REFUSAL,
        write(PROOF),
        SUBMIT,
    ]
    server = serve(one_by_one(*turns))
    assert small.run(server).outcome == "correct"
    assert server.seen[4].step == 0
    assert "Try induction." in server.seen[4].task


def test_refusals_that_are_not_in_a_row_never_add_up(small, serve):
    script = one_by_one(*[ALARM] * 4, write(PROOF), SUBMIT)
    assert small.run(serve(behind_a_filter(script, "false-alarm"))).outcome == "correct"


def test_a_resumed_attempt_keeps_the_step_out_and_goes_on_counting(small, serve):
    server = serve(one_by_one(bash("echo early"), ALARM, REFUSAL, fail(401), REFUSAL, REFUSAL))
    assert small.run(server).outcome is None
    assert small.resume().outcome == "refused"
    assert server.seen[4].body["messages"] == server.seen[3].body["messages"]
    assert server.requests == 6


def test_with_persistence_even_refused_notes_are_left_behind(small, serve):
    script = one_by_one(call("notes", add="false-alarm"), write(PROOF), SUBMIT)
    server = serve(behind_a_filter(script, "false-alarm"))
    assert small.run(server, persist=True).outcome == "correct"


@pytest.mark.parametrize("refusal", [REFUSAL, POLICY_ERROR], ids=["reply", "error"])
def test_with_persistence_only_a_cap_ends_an_attempt_that_is_always_refused(small, serve, refusal):
    server = serve(lambda _: refusal)
    assert small.run(server, persist=True).outcome == "working_time_limit"
    assert server.requests < 20


def test_with_persistence_a_conversation_that_cannot_be_compacted_is_left_behind(small, serve):
    def script(seen):
        if "could not go on" in seen.task:
            return [write(PROOF), SUBMIT][seen.step]
        if server.requests == 1:
            return bash("true")
        return fail(400, "context_length_exceeded")

    server = serve(script)
    assert small.run(server, persist=True).outcome == "correct"


def test_a_refused_attempt_can_be_continued(small, serve):
    server = serve(one_by_one(*[REFUSAL] * 3, write(PROOF), SUBMIT))
    assert small.run(server).outcome == "refused"
    small.erdos("continue", "test/1", "--name=more", "--max-usd=7", "--yes")
    assert small.ledger.attempt("more/1").outcome == "correct"
    assert server.seen[3].step == 0
    assert "$7.00 for your own tokens" in server.seen[3].last


def test_a_helper_goes_on_after_a_refusal(small, serve):
    lead = one_by_one(call("delegate", tasks=["Look around."]), write(PROOF), SUBMIT)
    helper = one_by_one(ALARM, Turn("All is well."))

    def script(seen):
        return helper(seen) if "You are a helper" in seen.task else lead(seen)

    server = serve(behind_a_filter(script, "false-alarm"))
    assert small.run(server, tools=["bash", "edit", "submit", "delegate"]).outcome == "correct"
    assert server.seen[-1].results[0] == "Helper 1: All is well."


def test_one_refusal_after_a_compaction_leaves_its_notes(small, serve):
    after = one_by_one(REFUSAL, write(PROOF), SUBMIT)

    def script(seen):
        if "Call no tool" in seen.last:
            return Turn("My notes.")
        return after(seen) if "My notes." in seen.task else bash(f"seq {seen.step} 1500")

    server = serve(script)
    assert small.run(server, compact_at=3000).outcome == "correct"
    assert sum("Call no tool" in seen.last for seen in server.seen) == 1
