"""Receipts, external kernels, folders of submissions and Comparator's projects."""

import json
import shutil

import pytest
from helpers import CASES, PROOF, TRUE

from harness.lean.checker.advisories import open_advisories
from harness.sandbox import Box, Mount, run

HOLE = "def answer : Nat := {}\ntheorem even : answer % 2 = 0 := {}\ntheorem large : 10 < answer := {}\n"


def test_a_receipt_names_what_was_checked_and_by_what(lab):
    first = lab.json("check", TRUE, lab.file("a.lean", PROOF), "--certify")
    second = lab.json("check", TRUE, lab.file("b.lean", f"{PROOF}\n-- Another file.\n"), "--quick")
    assert [name for name, value in first["hashes"].items() if value != second["hashes"][name]] == [
        "submission"
    ]
    assert first["certified"] is True
    assert second["certified"] is False
    assert first["kernels"][-1]["version"] == "4.33.0"
    assert first["kernels"][-1]["scope"] == "closure"
    assert any("lean4#14806" in advisory for advisory in first["kernels"][-1]["advisories"])
    assert first["seconds"].keys() == {"compile", "export", "verify", "total"}


def test_a_receipt_gives_the_memory_that_a_proof_held(lab):
    # Memory is sampled, so the proof holds its 200 MB for several samples.
    holding = """#eval show IO Unit from do
      let held ← IO.mkRef (Array.replicate 25000000 (← IO.monoMsNow))
      IO.sleep 1500
      IO.println (← held.get).size"""
    receipt = lab.json("check", TRUE, lab.file("a.lean", f"{PROOF}\n{holding}"), "--quick")
    assert 200e6 < receipt["peak_memory"] < 2e9


def test_advisories_follow_the_version():
    counts = {"4.27.0": 9, "4.33.0-rc2": 8, "4.33.0": 7, "4.33.1": 3, "4.34.1": 0, "4.100.0": 0}
    assert {version: len(open_advisories(version)) for version in counts} == counts


@pytest.mark.parametrize(
    ("kind", "script", "status", "reason"),
    [
        (
            "export",
            'grep -q \'"str":"omega_nat"\\|"str":"Omega"\' "$1" && grep -q \'^{"inductive"\' "$1"',
            0,
            None,
        ),
        ("nanoda", 'grep -q \'"permitted_axioms": ..propext\' "$1"', 0, None),
        ("export", "echo 'type mismatch'; exit 1", 3, "kernels_disagree"),
        ("export", "exec /no/such/kernel", 3, "unconfirmed"),
    ],
)
def test_an_external_kernel_gets_the_whole_closure_and_can_veto(lab, kind, script, status, reason):
    lab.file("kernel", f"#!/bin/sh\n{script}\n").chmod(0o755)
    receipt = lab.json(
        "check",
        TRUE,
        lab.file("a.lean", PROOF),
        "--certify",
        f"--certify-with={kind}=./kernel",
        status=status,
    )
    assert receipt["reason"] == reason
    assert receipt["certified"] == (status == 0)
    assert len(receipt["kernels"]) == 3


def test_a_folder_of_submissions_gets_a_verdict_each_and_no_link_is_followed(lab):
    outside = lab.file("outside/Solution.lean", PROOF)
    lab.file("all/good.lean", PROOF)
    shutil.copytree(CASES / "helper_modules", lab.folder / "all/helpers")
    lab.file("all/empty/notes.txt", "")
    lab.file("all/latin.lean", b"-- caf\xe9")
    (lab.folder / "all/linked.lean").symlink_to(outside)
    (lab.folder / "all/linked_folder").symlink_to(outside.parent)
    lab.file("all/linked_helper/Solution.lean", "import Solution.Solution\n")
    (lab.folder / "all/linked_helper/Solution").symlink_to(outside.parent)
    reasons = {
        receipt["submission"]: receipt["reason"]
        for receipt in lab.json("check", TRUE, "all", status=1)
    }
    bad = ("empty", "latin.lean", "linked.lean", "linked_folder", "linked_helper")
    assert reasons == {"good.lean": None, "helpers": None, **dict.fromkeys(bad, "bad_files")}


def test_compile_time_code_cannot_write_to_the_submission_the_challenge_or_the_host(lab):
    paths = [
        lab.folder / "written",
        "/source/written",
        "/challenge/lib/written",
        "/opt/toolbox/written",
    ]
    tries = "".join(
        f'#eval show IO _ from do if (← (IO.FS.writeFile "{p}" "x").toBaseIO).isOk then IO.Process.exit 1\n'
        for p in paths
    )
    assert lab.json("check", TRUE, lab.file("a.lean", PROOF + tries))["verdict"] == "proved"
    assert not (lab.folder / "written").exists()


def comparator_project(lab, solution, **settings):
    lab.file("p/lakefile.toml", 'name = "p"\n[[lean_lib]]\nname = "Work"\n')
    lab.file("p/Work/Shared.lean", "axiom Work.given : True\n")
    lab.file("p/Work/Task.lean", "import Work.Shared\n" + HOLE.format(*["sorry"] * 3))
    lab.file("p/Work/Answer.lean", f"import Work.Shared\n{solution}")
    lab.file(
        "p/.lake/build/lib/lean/Work/Shared.olean",
        "Whoever sent the project could have put anything here.",
    )
    config = {
        "challenge_module": "Work.Task",
        "solution_module": "Work.Answer",
        "theorem_names": ["even", "large"],
    }
    config |= {
        "definition_names": ["answer"],
        "permitted_axioms": ["Work.given"],
        "enable_nanoda": False,
    }
    return lab.file("p/config.json", "\ufeff" + json.dumps(config | settings))


def test_a_comparator_project_with_a_filled_hole_is_certified_and_marked_for_review(lab):
    config = comparator_project(
        lab, HOLE.format(12, "(fun (_ : True) => rfl) Work.given", "by decide")
    )
    receipt = lab.json("check", "--comparator", config, status=3)
    assert receipt["verdict"] == "needs_review"
    assert receipt["certified"] is True
    assert receipt["needs_review"] == ["answer"]
    assert receipt["theorems"] == ["even", "large"]
    assert receipt["axioms"] == ["Work.given"]


@pytest.mark.parametrize(
    ("solution", "settings", "reason"),
    [
        (HOLE.format(12, "rfl", "sorry"), {}, "sorry"),
        (HOLE.format(12, "rfl", "by decide").replace(": Nat", ": Int"), {}, "statement_mismatch"),
        (HOLE.format(12, "rfl", "by decide"), {"definition_names": None}, "statement_mismatch"),
        (
            HOLE.format(12, "(fun (_ : True = True) => rfl) (propext .rfl)", "by decide"),
            {},
            "axiom",
        ),
        (
            HOLE.format(2, "rfl", "by decide").replace("large : 10", "large.disproof : ¬ 10"),
            {},
            "missing_theorem",
        ),
    ],
    ids=[
        "second_theorem_unproved",
        "hole_of_another_type",
        "not_a_hole",
        "only_the_listed_axioms",
        "no_disproofs",
    ],
)
def test_a_comparator_project_is_held_to_its_settings(lab, solution, settings, reason):
    assert (
        lab.json("check", "--comparator", comparator_project(lab, solution, **settings), status=1)[
            "reason"
        ]
        == reason
    )


def test_a_comparator_projects_external_kernels_are_consulted(lab):
    lab.file("kernel", '#!/bin/sh\necho "said $1"; exit 1\n').chmod(0o755)
    config = comparator_project(
        lab, HOLE.format(12, "rfl", "by decide"), external_kernels={"mine": ["./kernel", "no"]}
    )
    assert "said no" in lab.json("check", "--comparator", config, status=3)["message"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"theorems": []}, "unknown key 'theorems'"),
        ({"theorem_names": "even"}, "theorem_names must be a list of names"),
        ({"theorem_names": ["odd"]}, "no single theorem named odd"),
        ({"challenge_module": "Missing"}, "cannot find the challenge Missing.lean"),
    ],
)
def test_a_bad_comparator_configuration_is_named(lab, settings, message):
    assert (
        message
        in lab.erdos(
            "check", "--comparator", comparator_project(lab, "", **settings), status=2
        ).stderr
    )


@pytest.mark.parametrize(
    "case",
    [
        "helper_modules",
        "restated_disproof",
        "disproof_at_one_universe",
        "universe_polymorphic_proof",
        "module_with_a_private_target",
    ],
)
@pytest.mark.slow
def test_a_submission_is_written_out_as_a_project_that_builds_and_checks(lab, pipeline, loop, case):
    lab.erdos("check", CASES / case / "Challenge.lean", CASES / case, "--write-comparator", "out")
    assert lab.json("check", "--comparator", "out/config.json")["verdict"] == "proved"
    box = Box([Mount(lab.folder / "out", "/work", writable=True)], cwd="/work")
    built = loop.run(run(pipeline.sandbox, box, ["lake", "build", "Claim", "Answer"]))
    assert built.ok, built.stdout + built.stderr
