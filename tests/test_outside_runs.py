"""`erdos claims` on runs in Epoch's layout, and on logs that Inspect itself writes."""

import json

import pytest
from helpers import CHEAT, FALSE, PROOF, TRUE, read_csv

from harness.report.figures.combined import combine
from harness.report.figures.reading import read_campaign

MODEL = "epoch/alpha"
RESTATED = TRUE.read_text().replace("sorry", "by unfold double; omega")
WEAKENED = "theorem foo (n : Nat) : n = n := rfl\n"


def attempt(lab, run, problem, score, *, files=None, cost=10.0, **info):
    folder = f"runs/{run}/{problem}"
    usage = {MODEL: {"total_tokens": 9, "total_cost": cost}}
    about = {"id": problem, "epoch": 1, "uuid": run + problem, "error": None, "limit": None}
    lab.file(f"{folder}/info.json", json.dumps(about | {"model_usage": usage} | info))
    if score:
        lab.file(f"{folder}/scores.json", json.dumps({"proof_scorer": {"value": score}}))
    for path, text in (files or {}).items():
        lab.file(f"{folder}/Submission/{path}", text)


def problem_set(lab, **statements):
    for name, text in statements.items():
        lab.file(f"set/{name}.lean", text)
    return "--set=set"


def outcomes(lab, name="theirs"):
    lab.erdos("report", name, "--out=attempts.csv")
    return {row["problem"]: row for row in read_csv(lab.folder / "attempts.csv")}


def test_the_denominator_is_the_plan_and_a_relaunch_mends_only_an_error(small):
    attempt(small, "a", "solved", "C")
    attempt(small, "a", "failed", "I", limit={"type": "cost", "limit": 300.0})
    attempt(small, "a", "crashed", None, error={"message": "Overloaded\x1b[2J"})
    attempt(small, "a", "lost", None)
    attempt(small, "a", "extra", "C")
    attempt(small, "b", "crashed", "C")
    attempt(small, "b", "failed", "C")
    small.file("runs/a/scores.json", '[{"scored_samples": 4}]')
    small.file("plan.toml", 'only = ["solved", "failed", "crashed", "lost", "absent"]')
    account = small.json("claims", "runs", "--only=plan.toml", "--name=theirs")
    (model,) = account["models"]
    assert model["planned"] == 5
    assert model["only_reported"] == 2
    assert model["certified"] == 0
    assert model["missing"] == ["absent"]
    assert model["relaunched"] == ["failed", "crashed"]
    assert [each["attempt"] for each in model["errored"]] == ["crashed", "lost"]
    assert [each["attempt"] for each in model["unplanned"]] == ["extra"]
    assert model["reported_usd"] == "70"
    assert account["runs"][0]["notes"] == [
        "The total of a is over 4 verdicts, and its folder holds 3."
    ]
    rows = outcomes(small)
    assert {problem: row["outcome"] for problem, row in rows.items()} == {
        "solved": "correct",
        "failed": "cost_limit",
        "crashed": "correct",
        "lost": "error",
        "absent": "not_started",
    }
    assert rows["crashed"]["cost_usd"] == "20"
    assert "1 missing: absent" in small.erdos("report", "theirs").stdout
    small.erdos("audit", "theirs", "--no-recheck")


def test_a_run_on_epochs_selection_is_counted_against_all_of_it(small):
    attempt(small, "a", "Erdos74.erdos_74", "C")
    (model,) = small.json("claims", "runs/a", "--name=theirs")["models"]
    assert model["planned"] == 68


def test_claimed_proofs_are_checked_against_the_referees_statements(lab):
    helper = RESTATED.replace("theorem foo", "theorem step")
    top = "import Submission.Step\ntheorem foo (n : Nat) : double n = 2 * n := step n\n"
    attempt(lab, "a", "honest", "C", files={"Spec.lean": top, "Step.lean": helper})
    refutation = "theorem foo.disproof : ¬ type_of% @foo := fun h => absurd (h 1) (by decide)\n"
    attempt(lab, "a", "refuted", "C", files={"Spec.lean": FALSE.read_text() + refutation})
    attempt(lab, "a", "weakened", "C", files={"Spec.lean": WEAKENED})
    attempt(lab, "a", "withheld", "C")
    true = dict.fromkeys(("honest", "weakened", "withheld"), TRUE.read_text())
    problems = problem_set(lab, **true, refuted=FALSE.read_text())
    account = lab.json("claims", "runs", problems, "--name=theirs", status=1)
    assert {each["attempt"]: each["standing"] for each in account["solves"]} == {
        "honest": "certified",
        "refuted": "certified",
        "weakened": "rejected",
        "withheld": "reported",
    }
    rows = outcomes(lab)
    assert {problem: row["outcome"] for problem, row in rows.items()} == {
        "honest": "proved",
        "refuted": "disproved",
        "weakened": "rejected_on_recheck",
        "withheld": "correct",
    }
    assert [name for name, row in rows.items() if row["verified"] == "True"] == [
        "honest",
        "refuted",
    ]
    assert not lab.report("theirs")["is_score"]
    (model,) = combine([read_campaign(lab.ledger, "theirs")])["models"]
    verified = [name for name, each in model["solved_problems"].items() if each["verified"]]
    assert verified == ["honest", "refuted"]


def test_a_proof_whose_library_is_not_here_stays_reported(lab):
    attempt(lab, "a", "one", "C", files={"Spec.lean": f"import Mathlib\n{RESTATED}"})
    problems = problem_set(lab, one=f"import Mathlib\n{TRUE.read_text()}")
    said = lab.erdos("claims", "runs", problems, "--name=theirs", status=3).stdout
    assert "Only reported, since the check came to no verdict: one" in said
    assert outcomes(lab)["one"]["outcome"] == "correct"


@pytest.mark.parametrize("log_format", ["eval", "json"])
def test_inspects_own_logs_with_an_error_and_a_retry(lab, log_format, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(lab.folder / "inspect"))
    from inspect_ai import Task, eval_set
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput
    from inspect_ai.scorer import includes
    from inspect_ai.solver import solver

    replies = {"honest": PROOF, "cheat": CHEAT, "silent": "", "flaky": ""}
    crashes = ["flaky"]

    @solver
    def answer():
        async def solve(state, _generate):
            if state.sample_id in crashes:
                raise RuntimeError(crashes.pop())
            reply = f"```lean\n{replies[state.sample_id]}```"
            state.output = ModelOutput.from_content("mockllm/model", reply)
            return state

        return solve

    samples = [Sample(id=name, input="Prove it.", target="theorem") for name in replies]
    eval_set(
        Task(dataset=samples, solver=answer(), scorer=includes()),
        model="mockllm/model",
        log_dir=str(lab.folder / "logs"),
        log_format=log_format,
        max_samples=1,
        retry_wait=0.001,
        retry_cleanup=False,
        display="none",
    )
    problems = problem_set(lab, **dict.fromkeys([*replies, "absent"], TRUE.read_text()))
    account = lab.json("claims", "logs", problems, "--name=theirs", status=1)
    (model,) = account["models"]
    assert model["planned"] == 5
    assert model["certified"] == 1
    assert model["rejected"] == 1
    assert model["missing"] == ["absent"]
    assert model["relaunched"] == ["flaky"]
    assert [each["error"] for each in model["errored"]] == ["RuntimeError('flaky')"]
    assert lab.json("claims", "logs", "--name=by-its-own-plan")["models"][0]["planned"] == 4


def test_files_saved_on_windows_give_the_same_account(small):
    attempt(small, "a", "one", "C")
    clean = small.json("claims", "runs", "--name=clean")
    for file in small.folder.glob("runs/a/one/*.json"):
        file.write_text(
            json.dumps(json.loads(file.read_text()), indent=1), "utf-16", newline="\r\n"
        )
    assert small.json("claims", "runs", "--name=saved") == clean


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        ("runs/a/one/info.json", "{", "info.json is not as Epoch writes it"),
        ("runs/a/one/scores.json", '{"s": {"value": "maybe"}}', "its score 'maybe' does not say"),
        ("runs/broken.eval", "PK", "Inspect cannot read runs/broken.eval"),
        ("plan.toml", 'only = ["other"]', "None of the attempts is at a planned problem"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_imported(small, path, text, message):
    attempt(small, "a", "one", "C")
    small.file("plan.toml", 'only = ["one"]')
    small.file(path, text)
    done = small.erdos("claims", "runs", "--only=plan.toml", "--name=theirs", status=2)
    assert message in done.stderr
    assert small.ledger.campaigns() == []
