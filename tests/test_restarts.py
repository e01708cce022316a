"""An outside agent's program is started again when it stops for no fault of the model's."""

import json

import pytest
from outside import agent_file, run_agent, saved_text, told
from scripted import Turn, fail, one_by_one

ASKS_UNTIL_STOPPED = """
    with open("starts", "a") as file:
        print(json.dumps([os.environ["ERDOS_CONVERSATION"], os.environ["ERDOS_MESSAGE"]]), file=file)
    while True:
        status, text = post(asking(**({"new_field": 1} if os.path.exists("bad") else {})))
        if os.path.exists("bad"):
            os.remove("bad")
        if "Spoil." in text:
            open("bad", "w").close()
        elif "Crash." in text:
            sys.exit(101)
        elif "More." not in text:
            sys.exit(status != 200)
"""
MORE = Turn("More.")
DONE = Turn("Done.")
CRASH = Turn("Crash.")
REFUSAL = Turn(stop="refusal")
CUT_OFF = Turn("And then", stop="length")
POLICY_ERROR = fail(400, "invalid_prompt")
OVERFLOW = fail(400, "context_length_exceeded")
REJECTION = fail(400, "invalid_request_error", "The picture is broken.")


def starts(small):
    return [json.loads(line) for line in saved_text(small, "starts").splitlines()]


@pytest.mark.parametrize(
    ("turns", "conversations", "words", "outcome"),
    [
        ([MORE, REFUSAL, DONE], ["roll-back"], "filter declined", "gave_up"),
        ([MORE, *[POLICY_ERROR] * 3, DONE], ["roll-back"], "filter declined", "gave_up"),
        ([MORE, REFUSAL, REFUSAL, DONE], ["roll-back", "new"], "could not go on", "gave_up"),
        ([REFUSAL] * 3, ["roll-back", "new"], "could not go on", "refused"),
        ([MORE, REFUSAL] * 3 + [DONE], ["roll-back"] * 3, "filter declined", "gave_up"),
        ([CUT_OFF, DONE], ["continue"], "cut off", "gave_up"),
        ([CUT_OFF] * 3, ["continue"] * 2, "cut off", "truncated"),
        ([MORE, CUT_OFF] * 3 + [DONE], ["continue"] * 3, "cut off", "gave_up"),
        ([MORE, OVERFLOW, DONE], ["new"], "could not go on", "gave_up"),
        ([MORE, OVERFLOW, OVERFLOW], ["new"], "could not go on", "context_overflow"),
        ([MORE, REJECTION, DONE], ["roll-back"], "The picture is broken.", "gave_up"),
        ([MORE, REJECTION, REJECTION], ["roll-back"], "The picture is broken.", None),
        ([Turn("Spoil."), DONE], ["roll-back"], "new_field", "gave_up"),
        ([CRASH, DONE], ["continue"], "interrupted", "gave_up"),
        ([CRASH] * 3, ["continue"] * 2, "interrupted", None),
    ],
)
def test_each_way_of_stopping_has_its_restart_and_its_outcome(
    small, serve, turns, conversations, words, outcome
):
    server = serve(one_by_one(*turns))
    attempt = run_agent(small, server, ASKS_UNTIL_STOPPED)
    first, *later = starts(small)
    assert first == ["new", ""]
    assert [conversation for conversation, _ in later] == conversations
    assert words in later[-1][1]
    assert attempt.outcome == outcome
    assert attempt.facts.give_ups == 0
    assert server.requests == len(turns)


def test_replies_that_the_cap_cuts_short_end_at_the_cap(small, serve):
    server = serve(lambda seen: Turn("And then", stop="length", output=seen.max_output // 2))
    attempt = run_agent(small, server, ASKS_UNTIL_STOPPED, "anthropic", max_usd="0.3")
    assert attempt.outcome == "cost_limit"
    assert server.requests > 3


def test_with_persistence_only_a_cap_ends_a_program_that_is_always_refused(small, serve):
    attempt = run_agent(
        small,
        serve(lambda _: POLICY_ERROR),
        ASKS_UNTIL_STOPPED,
        persist=True,
        max_working_time="1m",
    )
    assert attempt.outcome == "working_time_limit"


def test_with_persistence_a_program_that_never_calls_its_model_is_held(small, serve):
    attempt = run_agent(small, serve(one_by_one()), "pass", persist=True)
    assert attempt.outcome is None
    assert "before the model had answered" in attempt.facts.message


def keeps_a_log(small, code):
    file = agent_file(small, code)
    file.write_text(f'{file.read_text()}log = ".agent/*.jsonl"\n')
    return {"agent": str(file)}


WRITES_A_LOG = """
    if os.environ["ERDOS_MESSAGE"]:
        size = os.path.getsize(".agent/log.jsonl") if os.path.exists(".agent/log.jsonl") else 0
        tell([os.environ["ERDOS_CONVERSATION"], os.environ["ERDOS_MESSAGE"], size])
    else:
        os.mkdir(".agent")
        open(".agent/log.jsonl", "wb").write(b"{}\\n" * 2**20)
        post(asking())
        post(asking())
"""


def test_a_log_that_is_larger_than_a_snapshot_outlasts_a_resume(small, serve):
    small.run(
        serve(one_by_one(DONE, fail(401))), model=keeps_a_log(small, WRITES_A_LOG), snapshot="1MB"
    )
    small.resume()
    ((conversation, _, size),) = told(small)
    assert conversation == "continue"
    assert size == 3 * 2**20


def test_a_log_that_could_not_be_saved_is_reported(small, serve):
    small.run(
        serve(one_by_one(DONE, fail(401))),
        model=keeps_a_log(small, WRITES_A_LOG),
        snapshot_total="1MB",
    )
    small.resume()
    assert told(small)[0][0] == "new"
    assert "conversation was not saved" in small.erdos("show", "test/1").stdout


def test_an_outside_agents_attempt_is_continued_from_its_files_and_its_log(small, serve):
    small.run(serve(lambda _: DONE), model=keeps_a_log(small, WRITES_A_LOG))
    small.erdos("continue", "test/1", "--name=more", "--max-usd=7", "--yes")
    output = small.ledger.blob(small.events("program", attempt="more/1")[0].body.output)
    conversation, message, size = json.loads(output)
    assert conversation == "continue"
    assert "$7.00 for your own tokens" in message
    assert size == 3 * 2**20
    assert small.json("audit", "more")["ok"]
