"""`erdos doctor --model` tries a model with two calls."""

import re
from decimal import Decimal

import pytest
from dialects import BedrockClaude, DialectServer, Gemini
from scripted import Turn, answers_a_trial, fail


@pytest.mark.parametrize("dialect", [Gemini, BedrockClaude], ids=lambda each: each.__name__)
def test_the_doctor_tries_a_model_after_asking(small, serve, monkeypatch, dialect):
    for name, value in dialect.env.items():
        monkeypatch.setenv(name, value)
    server = serve(answers_a_trial, DialectServer, dialect=dialect())
    assert (
        "Spend up to $" in small.erdos("doctor", *server.arguments(), stdin="n\n", status=2).stderr
    )
    assert server.requests == 0
    lines = small.erdos("doctor", *server.arguments(), stdin="y\n").stdout
    costs = [Decimal(part.partition(",")[0]) for part in lines.split("cost $")[1:]]
    assert len(costs) == 2
    assert sum(costs) == server.bill
    assert "called a tool and read its result" in lines


@pytest.mark.parametrize("api", ["anthropic", "openai"])
def test_a_model_has_room_to_reason_at_length_within_the_agreed_cost(small, serve, api):
    def reason_first(seen):
        if seen.max_output < 30_000:
            return Turn(stop="length", output=seen.max_output)
        turn = answers_a_trial(seen)
        turn.text += " Let me think." * 2000
        turn.output = seen.max_output
        return turn

    server = serve(reason_first)
    done = small.erdos("doctor", *server.arguments(api), stdin="y\n")
    agreed = Decimal(re.search(r"Spend up to \$([\d.]+) on two trial calls\?", done.stderr)[1])
    assert "called a tool and read its result" in done.stdout
    assert server.bill <= agreed


def test_a_model_whose_output_limit_is_not_known_is_asked_for_little(small, serve):
    server = serve(answers_a_trial)
    small.erdos("doctor", *server.arguments(), "--yes")
    assert [seen.max_output for seen in server.seen] == [8192, 8192]


@pytest.mark.parametrize(
    ("script", "why"),
    [
        (lambda seen: Turn("Hello."), "no usable tool call"),
        (lambda seen: Turn(stop="length"), "cut off at the trial's limit"),
        (lambda seen: Turn("x" * 40_000, calls=[("look_up", {})]), "too long for the agreed cost"),
        (lambda seen: Turn(calls=[("look_up", {})], breaks="no_usage"), "usage cannot be read"),
        (lambda seen: Turn(calls=[("look_up", {})], extra_input=10**5), "would be reserved"),
        (
            lambda seen: (
                fail(400, message="No such field.") if seen.step else answers_a_trial(seen)
            ),
            "No such field.",
        ),
    ],
)
def test_the_doctor_names_a_mismatch(small, serve, script, why):
    assert why in small.erdos("doctor", *serve(script).arguments(), "--yes", status=3).stdout
