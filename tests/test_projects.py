"""Checking against a user's own Lake project."""

import shutil

import pytest
from lake_projects import lake_build, package

from harness import hashing
from harness.errors import BadInput
from harness.files import write_files
from harness.lean.projects.lake import Lake
from harness.lean.projects.lakefile import lean_options
from harness.lean.projects.packages import read_workspace
from harness.lean.projects.set_up import ProjectRequest, set_up
from harness.sandbox import Mount
from harness.toolbox import find_toolbox

STATEMENT = (
    "import Research.Definitions\ntheorem foo (n : Nat) : Research.sextuple n = 6 * n := sorry\n"
)
PROOF = "import Challenge\nimport Extra\ntheorem foo.proof : type_of% @foo := "
HONEST = PROOF + "fun n => by rw [Research.sextuple, Extra.triple_eq]; omega\n"


def check(lab, project, proof, *more, **options):
    files = lab.file("Problem.lean", STATEMENT), lab.file("Proof.lean", proof)
    return lab.json("check", *files, "--project", project, *more, **options)


def test_a_proof_may_use_every_package_and_gets_the_projects_options(lab, project):
    guard = (
        "import Lean\n"
        + HONEST
        + 'run_cmd if Lean.maxRecDepth.get (← Lean.getOptions) != 777 then throwError "no"\n'
    )
    receipt = check(lab, project, guard, "--certify")
    assert receipt["verdict"] == "proved"
    assert receipt["certified"] is True
    assert "--project" in lab.erdos("check", "Problem.lean", "Proof.lean", status=2).stderr


@pytest.mark.parametrize(
    ("lemma", "reason", "chain"),
    [
        ("restsOnUnfinished", "sorry", "Base.unfinished → sorryAx"),
        ("restsOnAssumed", "axiom", "Base.assumed"),
    ],
)
def test_axioms_are_followed_through_the_library(lab, project, lemma, reason, chain):
    receipt = check(lab, project, f"{PROOF}Base.{lemma}.elim", status=1)
    assert receipt["reason"] == reason
    assert f"foo.proof → Base.{lemma} → {chain}" in receipt["message"]


def test_certifying_does_not_trust_the_library(lab, project):
    receipt = check(lab, project, f"{PROOF}Base.unchecked.elim", "--certify", status=3)
    assert receipt["verdict"] == "undecided"
    assert receipt["reason"] == "kernels_disagree"
    assert receipt["certified"] is False
    assert "Base.unchecked" in receipt["message"]


def test_a_build_is_kept_although_a_later_library_holds_its_modules_under_other_options(
    lab, pipeline
):
    """Formal Conjectures declares its problems twice. The module says which options it was built with."""
    module = (
        "import Lean\nopen Lean in\nrun_cmd do\n  let depth := maxRecDepth.get (← getOptions)\n"
    )
    module += "  Elab.Command.elabCommand (← `(def $(mkIdent `depth) := $(quote depth)))\n"
    files = package("twice", "Problems", {"Problems.One": module})
    files["lakefile.toml"] = 'name = "twice"\ndefaultTargets = ["Problems"]\n' + "".join(
        f'[[lean_lib]]\nname = "{name}"\nglobs = ["Problems.+"]\nleanOptions.maxRecDepth = {depth}\n'
        for name, depth in (("Problems", 600), ("Later", 700))
    )
    folder = lab.folder / "twice"
    write_files(folder, files)
    lake_build(pipeline.sandbox, folder)
    statement = "import Problems.One\ntheorem foo : depth = 600 := sorry\n"
    proof = statement.replace("sorry", "rfl")
    texts = lab.file("Problem.lean", statement), lab.file("Proof.lean", proof)

    done = lab.erdos("check", *texts, "--project", folder, "--quick")

    assert "proved" in done.stdout
    assert "brought up to date" not in done.stderr


def test_the_hash_follows_content_and_is_not_paid_twice(
    project, pipeline, loop, tmp_path, monkeypatch
):
    def digest_of(folder):
        return loop.run(set_up(ProjectRequest(folder), pipeline.sandbox, find_toolbox())).digest

    copy = shutil.copytree(project.parent, tmp_path / "copy") / "main"
    before = digest_of(copy)
    assert before == digest_of(project)
    read = []
    hash_file = hashing._hash_file
    monkeypatch.setattr(hashing, "_hash_file", lambda path: read.append(path) or hash_file(path))
    assert digest_of(copy) == before
    assert read == []
    with next(copy.parent.rglob("Triple.olean")).open("ab") as file:
        file.write(b"changed")
    assert digest_of(copy) != before
    assert [path.name for path in read if path.is_relative_to(copy.parent)] == ["Triple.olean"]


@pytest.mark.parametrize(
    ("files", "words", "status"),
    [
        ({"README": ""}, "is not a Lake project", 2),
        (
            {"lakefile.toml": 'name = "a"', "lean-toolchain": "leanprover/lean4:v4.1.0\r\n"},
            "4.1.0 is not installed",
            3,
        ),
        (
            {"lakefile.toml": 'name = "a"\n[[require]]\nname = "b"\n[[lean_lib]]\nname = "A"'},
            "no lake-manifest.json",
            2,
        ),
    ],
)
def test_a_project_that_cannot_serve_says_why(lab, files, words, status):
    write_files(lab.folder / "project", files)
    problem = lab.file("Problem.lean", STATEMENT)
    assert words in lab.erdos("check", problem, problem, "--project=project", status=status).stderr


@pytest.mark.slow
def test_a_toolchain_of_elans_is_used_for_its_project_and_as_an_external_kernel(lab, project):
    """There is one Lean to be had here, so the toolbox's stands where elan would keep another."""
    (lab.folder / "elan/toolchains").mkdir(parents=True)
    (lab.folder / "elan/toolchains/leanprover--lean4---v4.33.0").symlink_to(find_toolbox().root)
    is_elans = '((← IO.FS.readFile "/proc/self/maps").splitOn "/opt/lean/lib/lean/libleanshared").length > 1'
    proof = f'{HONEST}#eval show IO Unit from do unless {is_elans} do throw (IO.userError "")\n'
    receipt = check(
        lab,
        project,
        proof,
        "--certify",
        "--certify-with=lean=4.33.0",
        env={"ELAN_HOME": str(lab.folder / "elan")},
    )
    assert [(k["scope"], k["accepted"]) for k in receipt["kernels"]] == [
        ("submission", True),
        *[("closure", True)] * 2,
    ]


def test_a_toolchain_that_cannot_build_the_checker_gets_a_clear_message(lab, project):
    lab.file("lean/include/lean/version.h", '#define LEAN_VERSION_STRING "4.0.0"\n')
    lab.file("lean/lib/lean/Init.olean", "old")
    for name in ("lean", "lake"):
        lab.file(
            f"lean/bin/{name}", "#!/bin/sh\necho 'error: unknown namespace Std'; exit 1\n"
        ).chmod(0o755)
    copy = shutil.copytree(project.parent, lab.folder / "copy") / "main"
    (copy / "lean-toolchain").write_text(str(lab.folder / "lean"))
    files = lab.file("Problem.lean", STATEMENT), lab.file("Proof.lean", HONEST)
    said = lab.erdos("check", *files, "--project", copy, status=3).stderr
    assert "The checker does not build with Lean 4.0.0" in said
    assert "unknown namespace Std" in said


@pytest.mark.slow
def test_doctor_names_what_ended_its_trial(lab, project, monkeypatch):
    async def crash(*_):
        raise RuntimeError("The socket is gone.")

    monkeypatch.setattr("harness.tracks.lean.workbench.tool_trial.ToolTrial.run", crash)
    assert "The socket is gone." in lab.erdos("doctor", "--project", project, status=3).stdout


@pytest.mark.slow
def test_doctor_tests_a_project(lab, project):
    assert (
        "certifies a proof and rejects a cheat after `import"
        in lab.erdos("doctor", "--project", project).stdout
    )


@pytest.mark.parametrize(
    "written",
    [
        "{ maxRecDepth = 600, pp.all = true }",
        '[{ name = "maxRecDepth", value = 600 }, { name = "pp.all", value = true }]',
        '[["maxRecDepth", 600], ["pp.all", true]]',
    ],
)
def test_options_are_read_in_each_form_that_lake_takes(tmp_path, written):
    write_files(tmp_path, {"lakefile.toml": f'name = "a"\nleanOptions = {written}\n'})
    assert lean_options(tmp_path) == {"maxRecDepth": "600", "pp.all": "true"}


@pytest.mark.parametrize("written", ['["maxRecDepth"]', '[["a", 1, 2]]', '[{ name = "a" }]'])
def test_a_malformed_option_is_bad_input(tmp_path, written):
    write_files(tmp_path, {"lakefile.toml": f'name = "a"\nleanOptions = {written}\n'})
    with pytest.raises(BadInput, match="not a name and a value"):
        lean_options(tmp_path)


def test_a_build_serves_other_imports_that_it_has(lab):
    files = package("both", "Both", {"Both": "import Both.Part", "Both.Part": f"-- {lab.folder}"})
    write_files(lab.folder / "both", files)
    said = []
    for module in ("Both", "Both.Part"):
        stated = f"import {module}\ntheorem t : True := "
        pair = lab.file("a.lean", stated + "sorry"), lab.file("b.lean", stated + "trivial")
        said.append(lab.erdos("check", *pair, "--project=both").stderr)
    assert "Building both" in said[0]
    assert "Building" not in said[1]


def test_lake_takes_more_targets_than_the_sandbox_takes_arguments(lab, pipeline, loop):
    write_files(lab.folder / "one", package("one", "One", {"One": ""}))
    workspace = read_workspace(lab.folder / "one")
    mounts = [Mount(tree.folder, str(tree.inside), writable=True) for tree in workspace.trees]
    lake = Lake(pipeline.sandbox, pipeline.environment.toolchain, workspace, mounts)
    assert loop.run(lake.run(["build", *["+One"] * 10_000], "Building")).succeeded
