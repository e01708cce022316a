"""Problems and proofs as other people write them. The files in as_written/ are model-written, after real layouts."""

import json
import shutil

import pytest
from helpers import ROOT
from scripted import call, in_order, write

from harness.sandbox import Box, Mount, run

FILES = ROOT / "tests/as_written"


def check(lab, case, *more, status=0):
    return lab.json(
        "check", FILES / case / "Problem.lean", FILES / case / "Solution.lean", *more, status=status
    )


@pytest.mark.parametrize(
    ("case", "expected", "found"),
    [
        ("", "(2 : Int) - 3 = 0", "(2 : Nat) - 3 = 0"),
        ("instance", "instAddNat) n 1 = n", "odd) n 1 = n"),
        ("no-notation", "n < m ∧ m < 3", "n < m ∨ m < 3"),
    ],
)
def test_a_mismatch_is_printed_in_notation_with_what_differs(lab, case, expected, found):
    what, first, second = check(lab, f"mismatch-unprintable/{case}", status=1)["message"].split(
        " has:"
    )
    assert expected in first, first + second
    assert found in second, first + second
    assert "t does not state t" not in what, first + second


@pytest.mark.parametrize(
    ("case", "name", "verdict"),
    [
        ("", "e7", "proved"),
        ("disproof", "not_e7", "disproved"),
        ("open-namespace", "e7.disproof", "disproved"),
    ],
)
def test_a_proof_is_taken_under_its_authors_name(lab, case, name, verdict):
    assert (
        f"it declares is {name}, at Solution.lean:"
        in check(lab, f"other-name/{case}", status=1)["message"]
    )
    receipt = check(lab, f"other-name/{case}", "--answer", name)
    assert receipt["verdict"] == verdict
    assert receipt["answers"] == [name]


@pytest.mark.parametrize(
    ("proof", "reason"),
    [
        ("theorem mine : 1 < 3 := by decide", "statement_mismatch"),
        ("theorem mine : ¬ 1 < 2 := sorry", "sorry"),
        ("theorem t : 1 < 2 := by decide", "missing_theorem"),
    ],
)
def test_a_named_answer_is_held_to_the_statement(lab, proof, reason):
    problem = FILES / "own-module-names/Problem.lean"
    assert (
        lab.json("check", problem, lab.file("a.lean", proof), "--answer=mine", status=1)["reason"]
        == reason
    )


def test_a_proof_may_have_modules_of_any_name(lab):
    assert check(lab, "own-module-names")["verdict"] == "proved"


@pytest.mark.parametrize(
    ("helper", "line"),
    [("theorem step : 1 < 2 := by\n  -- No sorry yet.\n  sorry", 4), ("\naxiom step : 1 < 2", 3)],
)
def test_a_sorry_or_an_axiom_is_reported_with_its_file_and_line(lab, helper, line):
    lab.file(
        "Proof/Steps.lean", f"namespace Mine\n{helper}\nend Mine\ntheorem step : 1 < 2 := sorry\n"
    )
    proof = lab.file("Solution.lean", "import Proof.Steps\ntheorem t : 1 < 2 := Mine.step")
    message = lab.json("check", FILES / "own-module-names/Problem.lean", proof, status=1)["message"]
    assert message.endswith(f"See Proof/Steps.lean:{line}.")


def test_a_challenge_may_be_in_a_dependency_and_a_missing_part_is_bad_input(lab):
    project = shutil.copytree(FILES / "challenge-in-subpackage", lab.folder / "project")
    command = ["check", "--comparator", project / "Challenges/Problems/P1.json"]
    assert lab.json(*command)["verdict"] == "proved"
    (project / "Proofs/P1.lean").write_text("import NotBuilt\n")
    assert "cannot find the module NotBuilt" in lab.erdos(*command, status=2).stderr
    (project / "Proofs/P1.lean").unlink()
    assert "cannot find the solution Proofs/P1.lean" in lab.erdos(*command, status=2).stderr


def test_a_challenge_is_not_taken_for_the_solution_whose_path_it_has(lab):
    project = shutil.copytree(FILES / "challenge-in-subpackage", lab.folder / "project")
    (project / "Proofs").rename(project / "Problems")
    config = project / "Challenges/Problems/P1.json"
    config.write_text(config.read_text().replace("Proofs.P1", "Problems.P1"))
    assert lab.json("check", "--comparator", config)["verdict"] == "proved"


def test_a_project_with_only_holes_is_accepted_for_review_if_it_fills_them(lab):
    project = shutil.copytree(FILES / "holes-only-config", lab.folder / "project")
    command = ["check", "--comparator", project / "config.json"]
    honest = (project / "Solution.lean").read_text()
    receipt = lab.json(*command, status=3)
    assert receipt["certified"] is True
    assert receipt["needs_review"] == ["Carrier", "carrierInhabited"]
    wrong = {
        honest.replace("⟨(0:Nat)⟩", "sorry"): "sorry",
        honest.split("\n")[0]: "statement_mismatch",
        honest.replace("Inhabited Carrier", "Inhabited Nat"): "statement_mismatch",
        "import Challenge": "sorry",
    }
    for text, reason in wrong.items():
        (project / "Solution.lean").write_text(text)
        assert lab.json(*command, status=1)["reason"] == reason


def test_a_filled_answer_needs_review(lab):
    receipt = check(lab, "putnam-answer", status=3)
    assert receipt["verdict"] == "needs_review"
    assert receipt["needs_review"] == ["q_solution"]
    refuting = "abbrev q_solution : Nat := 5\ntheorem q.disproof : ¬ (List.range 4).sum = q_solution := by decide"
    problem = FILES / "putnam-answer/Problem.lean"
    proof = lab.file("a.lean", refuting)
    assert lab.json("check", problem, proof, status=1)["reason"] == "missing_theorem"
    assert (
        lab.json("check", problem, proof, "--answer=q.disproof", status=1)["reason"]
        == "statement_mismatch"
    )


def test_an_index_file_is_named_and_passed_over(lab):
    done = lab.erdos(
        "run", FILES / "putnam-answer/folder-with-index-file", "--name=test", "--model=baseline"
    )
    assert "All.lean only imports other files" in done.stderr
    assert {each.problem: each.outcome for each in lab.ledger.attempts("test")} == {
        "a": "gave_up",
        "b": "proved",
    }


def test_a_hidden_answer_counts_only_as_the_reference_or_by_a_persons_ruling(lab, serve):
    answers = {"same": "6", "equal": "2 * 3", "repeated": "(List.range 4).sum"}
    problem, solution = (
        (FILES / f"putnam-answer/{name}.lean").read_text() for name in ("Problem", "Solution")
    )
    for name in answers:
        lab.file(f"bench/src/{name}.lean", f"{problem}-- This is {name}.\n")
    lab.erdos("problems", "import", "putnam", "bench", "--out=set")

    def script(seen):
        assert "-- 6" not in seen.task
        answer = next(answer for name, answer in answers.items() if f"This is {name}." in seen.task)
        return in_order(write(solution.replace(":= 6", f":= {answer}")), call("submit"))(seen)

    report = lab.json(
        "run", "set", "--name=test", "--yes", "--no-screen", *serve(script).arguments()
    )
    assert report["models"][0]["outcomes"] == {"needs_review": 2, "proved": 1}
    assert [flag["kind"] for flag in report["flags"]] == ["needs_review"] * 2
    ids = {each.problem: each.id for each in lab.ledger.attempts("test")}
    lab.erdos("correct", "recheck", "test", "--reason=Once more.")
    assert lab.report()["models"][0]["solved"] == 1
    for name, ruling, status in (
        ("equal", "--accept", 0),
        ("repeated", "--refuse", 0),
        ("same", "--refuse", 2),
    ):
        lab.erdos(
            "correct", "review", ids[name], ruling, "--by=reviewer", "--reason=Read.", status=status
        )
    assert lab.report()["models"][0]["outcomes"] == {"proved": 2, "wrong": 1}
    assert lab.json("audit", "test", "--recheck")["rechecked"]["checked"] == 2
    lab.erdos("export", "test", "--out=test.zip")
    assert any(
        "Read their answers" in note for note in lab.json("audit", "test.zip", "--recheck")["notes"]
    )


def test_a_private_answer_that_leaves_a_hole_open_is_refused(lab):
    statement = "abbrev a : Nat := sorry\nabbrev b : Nat → Nat := fun _ => sorry\ntheorem t : b a = 2 := sorry"
    entry = (
        f'[[problem]]\nid = "t"\nstatement = {json.dumps(statement)}\nprivate = {{ answer = "2" }}'
    )
    said = lab.erdos(
        "run", lab.file("set.toml", entry), "--name=a", "--model=baseline", status=2
    ).stderr
    assert "leaves b open" in said


def test_what_does_not_compile_can_be_left_out_as_a_new_version(lab):
    lab.file("set/good.lean", "theorem good : 1 < 2 := sorry")
    lab.file("set/broken.lean", "theorem broken : unknown := sorry")
    command = ["run", "set", "--name=test", "--model=baseline"]
    whole = lab.json("problems", "list", "set")["hash"]
    assert "--leave-out-broken" in lab.erdos(*command, "--yes", status=2).stderr
    report = lab.json(*command, "--leave-out-broken")
    assert report["set"]["name"] == "set-less-1"
    assert report["set"]["size"] == 1
    assert report["is_score"] is True
    assert report["set"]["hash"] != whole
    assert lab.json("audit", "test")["ok"]


def test_the_screen_tries_zero_as_a_witness(lab):
    (found,) = lab.json("problems", "screen", FILES / "screen-misses-zero/B.lean")
    assert "trivially_true" in found["warnings"]


def test_a_code_block_may_have_any_label(lab):
    model = f"command/cat {FILES / 'fence-label/reply.md'}"
    report = lab.json(
        "run", FILES / "fence-label/P.lean", "--name=a", "--model", model, "--yes", "--no-screen"
    )
    assert report["models"][0]["outcomes"] == {"proved": 1}


@pytest.mark.slow
def test_an_import_from_text_alone_keeps_each_statements_meaning(lab, pipeline, loop):
    """The import is made before the checkout is built, and Lean then compares each statement with its original."""
    checkout = shutil.copytree(FILES / "import-changes-meaning/co", lab.folder / "co")
    shutil.copytree(FILES / "import-dangling-prefix/co", checkout, dirs_exist_ok=True)
    unbuilt = lab.json("problems", "import", "formal-conjectures", checkout, "--out=unbuilt")
    assert list(unbuilt["excluded"]) == ["Erdos4.erdos_4"]
    assert "under a quantifier" in unbuilt["excluded"]["Erdos4.erdos_4"]
    box = Box([Mount(checkout, "/work", writable=True)], cwd="/work")
    assert loop.run(run(pipeline.sandbox, box, ["lake", "build"])).ok
    built = lab.json("problems", "import", "formal-conjectures", checkout, "--out=built")
    assert built["imported"] == 6, json.dumps(built)
    assert built["unconfirmed"] == 0, json.dumps(built)
    assert built["excluded"] == unbuilt["excluded"], json.dumps(built)
