"""What is asked of an attempt that is over, and what it then shows: a write-up, a summary, a reduction."""

import shlex
from decimal import Decimal

import pytest
import small_track
from helpers import PROOF, TRUE, passes_its_audit, problems_in, wait_until
from scripted import Turn, bash, call, fail, in_order, one_by_one, write
from serving import start

from harness.lean.checker import Statement, challenge_sources
from harness.lean.checker.lemmas import built_without_errors
from harness.lean.source.scanner import Sources
from harness.report.live.write_up import write_up_of
from harness.tracks.lean.reduction import confirmed_reduction

TOOLS = ["bash", "edit", "submit"]
STATEMENT = "def double (n : Nat) := n + n\ntheorem foo (n : Nat) : double n % 2 = 0 := sorry\n"
PARTS = """import Challenge
namespace Parity
/-- Not the library's. -/
def IsEven (n : Nat) : Prop := ∃ k, n = 2 * k
def unused := 1
theorem idle : 1 = 2 := sorry
section
variable (n : Nat) (h : IsEven n)
include h
theorem mod : n % 2 = 0 := by exact broken
end
private theorem step (n : Nat) : IsEven (double n) := by
  sorry
theorem even (n : Nat) : IsEven (double n) := step n
end Parity
"""
ANSWER = """import Solution.Parts
theorem foo.proof : type_of% @foo := fun n => Parity.mod _ (Parity.even n)
theorem foo.disproof : ¬ type_of% @foo := by
  sorry
"""


def solving(then):
    working = in_order(write(PROOF), call("submit"))
    return lambda seen: working(seen) if seen.tools else then


def test_a_solve_is_written_up_within_the_cap_and_shown_as_model_written(lab, serve):
    server = serve(solving(Turn("By <b>induction</b>.", output=10**6)))
    attempt = lab.run(server, max_usd="0.1", summary_usd=1, tools=TOOLS)
    assert attempt.outcome == "proved"
    assert PROOF.strip() in server.seen[-1].task
    assert Decimal("0.09") < server.bill == attempt.spend.total <= Decimal("0.1")
    shown = lab.erdos("show", "test/1").stdout
    assert "Model-written, by compatible/local." in shown.rpartition("── Write-up.")[2]
    above_the_transcript = start(lab).get("/attempts/test/1").text.partition("<h2>Transcript")[0]
    assert "By &lt;b&gt;induction" in above_the_transcript
    assert "Model-written" in above_the_transcript
    assert "<h2>Solution.lean" in above_the_transcript
    assert passes_its_audit(lab)


@pytest.mark.parametrize("trouble", [fail(401), Turn(stop="refusal")], ids=["key", "refusal"])
def test_a_write_up_that_fails_leaves_the_solve(lab, serve, trouble):
    assert lab.run(serve(solving(trouble)), summary_usd=1, tools=TOOLS).outcome == "proved"
    assert write_up_of(lab.ledger, "test/1") is None
    assert lab.report()["is_score"] is True


def test_a_write_up_that_is_billed_past_its_reservation_is_flagged_and_leaves_the_solve(lab, serve):
    server = serve(solving(Turn("So.", extra_input=10**6)))
    assert lab.run(server, summary_usd=1, tools=TOOLS).outcome == "proved"
    assert [flag["kind"] for flag in lab.report()["flags"]] == ["overrun"]
    assert passes_its_audit(lab)


def test_an_attempt_that_is_ended_early_leads_with_its_reduction_whose_lemmas_make_a_set(
    lab, serve, checker, loop
):
    turns = [
        write(PARTS, "Solution/Parts.lean"),
        write(ANSWER),
        fail(422),
        Turn("Two lemmas are left."),
    ]
    server = serve(one_by_one(*turns))
    lab.run(server, lab.file("Even.lean", STATEMENT), summary_usd=1, tools=TOOLS)
    wall_seconds = lab.json("status", "test")["attempts"][0]["wall_seconds"]
    assert "ended as abandoned" in lab.erdos("stop", "test/1", "--end").stderr
    assert lab.ledger.attempt("test/1").wall_seconds >= wall_seconds
    asked = server.seen[-1].task
    assert ANSWER.strip() in asked
    assert "Finish one of these" not in asked
    assert "\\u2203" not in asked
    shown = lab.erdos("show", "test/1").stdout
    assert "resumed" not in shown
    assert "Two lemmas are left." in shown
    assert shown.split("\n── ")[1].split("\n") == [
        "The kernel confirms that the theorem follows from these 2 open lemmas",
        "   def IsEven (n : Nat) : Prop := ∃ k, n = 2 * k",
        "",
        "   theorem mod : n % 2 = 0",
        "   -- In the kernel: ∀ (n : Nat), Parity.IsEven n → ∀ (n : Nat), Parity.IsEven n → n % 2 = 0",
        "",
        "   private theorem step (n : Nat) : IsEven (double n)",
        "   -- In the kernel: ∀ (n : Nat), Parity.IsEven (double n)",
        "",
    ]
    assert passes_its_audit(lab)
    lab.erdos("show", "test/1", "--lemmas=left")
    problems = problems_in(lab.folder / "left")
    compiled = [
        loop.run(checker.compile(Statement.of_problem(each, "left"))) for each in problems.values()
    ]
    assert [each.theorems for each in compiled] == [("Parity.mod",), ("Parity.step",)]


@pytest.mark.parametrize(
    ("answer", "refutes"),
    [
        ("theorem foo.disproof : ¬ type_of% @foo := gap.elim", True),
        ("theorem foo.proof : 1 = 2 := gap.elim", None),
        ("theorem foo.proof : type_of% @foo := have := gap; foo", None),
        ("axiom more : False\ntheorem foo.proof : type_of% @foo := have := gap; more.elim", None),
    ],
    ids=["disproof", "another statement", "the statement itself", "an axiom"],
)
def test_a_reduction_needs_the_theorems_statement_and_no_other_gap(
    checker, pipeline, loop, answer, refutes
):
    challenge = loop.run(checker.compile(Statement(challenge_sources(STATEMENT))))
    text = f"import Challenge\ntheorem gap : False := sorry\n{answer}\n"
    reduction = loop.run(
        confirmed_reduction(pipeline, challenge, Sources("Solution", {"Solution.lean": text}))
    )
    assert (reduction and reduction.refutes) is refutes


def test_a_live_attempt_that_is_ended_early_has_its_proof_found_by_its_runner(lab, serve):
    server = serve(
        in_order(bash(f"printf %s {shlex.quote(PROOF)} > Solution.lean"), bash("sleep 600"))
    )
    runner = lab.start("run", TRUE, "--name=test", "--yes", "--no-screen", *server.arguments())
    wait_until(lambda: lab.ledger.has_campaign("test") and len(lab.events("settled")) == 2)
    assert "ended as proved" in lab.erdos("stop", "test/1", "--end").stderr
    assert runner.wait(60) == 0
    assert lab.events("paused") == []
    assert passes_its_audit(lab)


@pytest.mark.parametrize("obstacle", ["halt", "no key"])
def test_an_attempt_is_ended_with_its_lemmas_where_no_call_can_be_made(
    lab, serve, monkeypatch, obstacle
):
    server = serve(one_by_one(write("theorem one : True := trivial"), fail(422)))
    lab.run(server, api="anthropic", summary_usd=1, tools=TOOLS)
    if obstacle == "halt":
        lab.erdos("stop", "test")
    else:
        monkeypatch.delenv("ANTHROPIC_API_KEY")
    lab.erdos("stop", "test/1", "--end")
    assert lab.ledger.attempt("test/1").facts.lemmas == 1
    assert server.requests == 2


def test_an_attempt_whose_set_up_has_changed_can_still_be_ended_unchecked(
    small, serve, monkeypatch
):
    track = small_track.TRACK
    monkeypatch.setattr(track, "fingerprint", lambda: {"tools": "old"})
    small.run(serve(one_by_one(bash("true"), fail(422))))
    monkeypatch.setattr(track, "fingerprint", lambda: {"tools": "new"})
    assert "--end --no-check" in small.erdos("stop", "test/1", "--end", status=3).stderr
    wall_seconds = small.json("status", "test")["attempts"][0]["wall_seconds"]
    small.erdos("stop", "test/1", "--end", "--no-check")
    attempt = small.ledger.attempt("test/1")
    assert attempt.outcome == "abandoned"
    assert attempt.wall_seconds >= wall_seconds
    assert passes_its_audit(small)


def test_a_lemma_is_kept_beside_many_long_errors(pipeline, loop, tmp_path):
    long = " + ".join(["someLongName"] * 150)
    failing = [f"theorem f{n} (someLongName : Nat) : {long} = 1 := by skip\n" for n in range(30)]
    sources = Sources(
        "Solution", {"Solution.lean": "".join(failing) + "theorem fine : True := trivial\n"}
    )
    challenge = loop.run(pipeline.prepare(challenge_sources("theorem t : True := sorry"), "t"))
    _, kept = loop.run(built_without_errors(pipeline, challenge, sources, tmp_path))
    assert kept.text.strip() == "theorem fine : True := trivial"
