"""`erdos verify` on repositories that are a stranger's in every part, and the audit of its receipts."""

import asyncio
import json
import threading
from types import SimpleNamespace

import pytest
from hosts import git
from lake_projects import TOOLCHAIN, package

from harness.cli import asking
from harness.files import write_files
from harness.lean.checker.compile import Compiler
from harness.lean.projects import standard
from harness.services.checking import verifying

AXIOMS = ["propext", "Quot.sound", "Classical.choice"]
DOUBLE = "def double : Nat → Nat\n  | 0 => 0\n  | n + 1 => double n + 2\n"
STATED = "theorem main (n : Nat) : double n = 2 * n := "
PROOF = "by\n  induction n <;> simp_all [double, Nat.mul_succ]\n"
EASY = "theorem main : 1 < 2 := "
LAKEFILE = 'name = "claim"\n'


def config(challenge="Challenge", solution="Solution", **more):
    settings = {"challenge_module": challenge, "solution_module": solution}
    return json.dumps(settings | {"theorem_names": ["main"], "permitted_axioms": AXIOMS} | more)


def claim(challenge=EASY + "sorry", solution=EASY + "by decide", **more):
    return {
        "lakefile.toml": LAKEFILE,
        "lean-toolchain": TOOLCHAIN,
        "Challenge.lean": challenge,
        "Solution.lean": solution,
        "config.json": config(**more),
    }


def verify(lab, files, *options, status=0):
    write_files(lab.folder / "claim", files)
    return lab.json("verify", "claim", "--no-screen", *options, status=status)


def refusal(lab, files, *options):
    write_files(lab.folder / "claim", files)
    return lab.erdos("verify", "claim", *options, status=2).stderr


def referee(lab, problem, solution, answer, status=0):
    lab.file("Problem.lean", problem)
    files = {"lakefile.toml": LAKEFILE, "Paper/Main.lean": solution}
    return verify(lab, files, "--problem=Problem.lean", f"--answer={answer}", status=status)[0]


def test_claims_share_their_modules_and_each_has_its_own_verdict(lab, monkeypatch):
    compiled = []
    compile_one = Compiler._compile_one

    async def counting(self, module, job):
        compiled.append(module)
        return await compile_one(self, module, job)

    monkeypatch.setattr(Compiler, "_compile_one", counting)
    files = {
        "lakefile.toml": LAKEFILE + '[[lean_lib]]\nname = "Paper"\nsrcDir = "src"\n',
        "src/Paper/Defs.lean": DOUBLE,
        "src/Paper/Challenge.lean": f"import Paper.Defs\n{STATED}sorry",
        "src/Paper/Good.lean": f"import Paper.Defs\n{STATED}{PROOF}",
        "src/Paper/Gap.lean": f"import Paper.Defs\n\n{STATED}sorry",
        "checks/broken.json": config(theorem_names="main"),
        "checks/gap.json": config("Paper.Challenge", "Paper.Gap"),
        "checks/good.json": "\ufeff" + config("Paper.Challenge", "Paper.Good", comment="Ignored."),
    }
    broken, gap, good = verify(lab, files, "--out=receipts", status=3)
    assert broken["reason"] == "bad_input"
    assert gap["reason"] == "sorry"
    assert "See src/Paper/Gap.lean:3." in gap["message"]
    assert gap["diagnostics"][0]["file"] == "src/Paper/Gap.lean"
    assert good["verdict"] == "proved"
    assert good["certified"]
    assert sorted(compiled) == ["Paper.Challenge", "Paper.Defs", "Paper.Gap", "Paper.Good"]
    assert json.loads((lab.folder / "receipts/good.json").read_text()) == good
    assert "src/Paper/Defs.lean:1" in (lab.folder / "receipts/good.html").read_text()


def test_a_module_that_writes_over_another_claims_has_no_effect_on_it(lab):
    overwrite = '#eval IO.FS.writeFile "/build/Challenge.olean" "garbage"\n'
    files = claim() | {
        "Bad.lean": overwrite + EASY + "by decide",
        "bad.json": config(solution="Bad"),
    }
    assert verify(lab, files)[1]["verdict"] == "proved"


def test_each_package_is_compiled_with_its_own_options_and_no_lakefile_is_run(lab):
    files = claim(solution=f"import Dep\n{EASY}same (by decide)") | {
        "lakefile.lean": 'require dep from "dep"\n#eval panic! "run"\n-- ⟨`x, 1⟩\n⟨`autoImplicit, false⟩',
        "dep/lakefile.toml": 'name = "dep"\n[[lean_lib]]\nname = "Dep"\nmoreLeanArgs = ["-DmaxRecDepth=9000"]',
        "dep/Dep.lean": "theorem same {p : Prop} (h : p) : p := h\nexample (x : α) : x = x := rfl\n"
        "example : ∀ n < 300, n ≤ n * n := by decide",
        ".lake/build/lib/lean/Solution.olean": "garbage",
    }
    (receipt,) = verify(lab, files)
    assert receipt["verdict"] == "proved"
    assert {each["name"] for each in receipt["packages"]} == {"claim", "dep"}


def test_a_configuration_permits_no_axiom_and_runs_no_program(lab):
    cheat = "axiom cheat : False\n" + EASY
    files = claim(
        challenge=cheat + "sorry",
        solution=cheat + "cheat.elim",
        permitted_axioms=["cheat"],
        external_kernels={"theirs": ["touch", str(lab.folder / "ran")]},
    )
    (refused,) = verify(lab, files, status=1)
    assert refused["reason"] == "axiom"
    assert "permits the axiom cheat" in refused["warnings"][0]
    (permitted,) = verify(lab, files, "--permit-axiom=cheat")
    assert permitted["meaning"]["definitions"][0]["kernel"] == "axiom cheat : False"
    assert not (lab.folder / "ran").exists()


def test_a_challenge_cannot_bring_in_a_false_lemma(lab):
    forged = (
        "import Lean\nopen Lean\nset_option debug.skipKernelTC true in\n"
        "run_meta addDecl (.thmDecl { name := `lie, levelParams := [], type := mkConst ``False, "
        "value := mkConst ``True.intro })\ntheorem main : 2 < 1 := sorry\n"
    )
    solution = "import Challenge\ntheorem main.proof : 2 < 1 := lie.elim"
    assert verify(lab, claim(forged, solution), status=1)[0]["reason"] == "kernel_error"


POINT = "structure {0} where\n  x : Nat\ndef {1} (p : {0}) : Nat := double p.x\n"


def test_the_same_statement_under_other_names_is_accepted(lab):
    problem = (
        DOUBLE
        + POINT.format("Point", "size")
        + "theorem main (p : Point) : size p = size p := sorry"
    )
    solution = f"{DOUBLE}namespace Theirs\n{POINT.format('Dot', 'weight')}"
    solution += "theorem result (d : Dot) : weight d = weight d := rfl"
    assert referee(lab, problem, solution, "Theirs.result")["verdict"] == "proved"


def test_a_more_general_theorem_gives_the_referees(lab):
    problem = "def Small (n : Nat) := n < 5\ntheorem main (n : Nat) (h : Small n) : n ≤ 5 := sorry"
    solution = "theorem general (k n : Nat) (h : n < k) : n ≤ k := Nat.le_of_lt h"
    assert referee(lab, problem, solution, "general")["verdict"] == "proved"


@pytest.mark.parametrize(
    ("problem", "solution"),
    [
        (
            "opaque a : Nat := 0\nopaque b : Nat := 0\ntheorem main : a = b := sorry",
            "opaque c : Nat := 0\ntheorem result : c = c := rfl",
        ),
        (
            "inductive A | a\ninductive B | b\ntheorem main : A = B := sorry",
            "inductive C | c\ntheorem result : C = C := rfl",
        ),
    ],
    ids=["opaque", "inductive"],
)
def test_under_other_names_two_constants_do_not_become_one(lab, problem, solution):
    assert referee(lab, problem, solution, "result", status=1)["reason"] == "statement_mismatch"


def test_a_definition_that_differs_is_shown_as_source(lab):
    theirs = DOUBLE.replace("+ 2", "+ 1").replace("double", "twice")
    problem = f"{DOUBLE}theorem main : double 1 = 1 := sorry"
    solution = f"{theirs}theorem result : twice 1 = 1 := rfl"
    message = referee(lab, problem, solution, "result", status=1)["message"]
    assert "| n + 1 => double n + 2" in message
    assert "| n + 1 => twice n + 1" in message
    assert "_f" not in message
    assert message.endswith("See Paper/Main.lean:1.")


def test_the_strangers_options_do_not_reach_the_referees_statement(lab):
    lab.file("Problem.lean", "theorem main : typo = typo := sorry")
    files = claim() | {"lakefile.toml": LAKEFILE + "[leanOptions]\nautoImplicit = true"}
    said = refusal(lab, files, "--problem=Problem.lean", "--answer=main")
    assert "Problem.lean:1:15: error: Unknown identifier `typo`" in said
    assert "Referees" not in said


@pytest.fixture
def upstream(hosts, monkeypatch):
    """The address of a small stand-in for a standard library."""
    address = hosts.commit(
        "aesop", package("aesop", "Aesop", {"Aesop": "def Big (n : Nat) := 5 < n"})
    )
    url = address.rpartition("@")[0]
    monkeypatch.setitem(standard.UPSTREAMS, "aesop", standard.Upstream(url, ("Aesop",)))
    return address


def over(address, number):
    stated = f"import Aesop\ntheorem main : Big {number} := "
    files = claim(stated + "sorry", stated + "by unfold Big; decide")
    return files | package("claim", "Solution", {}, requires={"aesop": address})


def test_a_standard_library_comes_from_its_upstream_whatever_the_repository_holds(lab, upstream):
    edited = "def Big (n : Nat) := 0 < n"
    files = over(upstream, 6) | {"Aesop.lean": edited, ".lake/packages/aesop/Aesop.lean": edited}
    assert "Pass --yes" in refusal(lab, files)
    (receipt,) = verify(lab, files, "--yes")
    assert {"name": "aesop", "place": upstream, "is_library": True} in receipt["packages"]
    assert receipt["meaning"]["definitions"] == []
    assert "Aesop.lean differs" in receipt["warnings"][0]


def test_a_user_at_a_terminal_is_asked_before_a_library_is_fetched(lab, upstream, monkeypatch):
    asked = []

    def agrees(_question):
        asked.append(threading.current_thread())
        return True

    write_files(lab.folder / "claim", over(upstream, 6))
    monkeypatch.setattr(asking, "_agrees", agrees)
    monkeypatch.setattr("sys.stdin", SimpleNamespace(isatty=lambda: True))
    request = verifying.VerifyRequest(source=lab.folder / "claim", screen=False)
    (verified,) = asyncio.run(verifying.verify(request, asking.consent_to_fetch(False)))
    assert verified.receipt.verdict == "proved"
    assert asked == [threading.main_thread()], "No other thread can set a signal's handler."


def test_a_sets_statement_gets_its_definitions_from_the_sets_project(lab, hosts):
    address = hosts.commit("refs", package("refs", "Refs", {"Refs": "def Big (n : Nat) := 5 < n"}))
    stated = "import Refs\ntheorem main : Big 1 := "
    lab.file("one.lean", stated + "sorry")
    lab.file("set.toml", f'project = "{address}"\n[[problem]]\nid = "one"\nfile = "one.lean"\n')
    files = {
        "lakefile.toml": LAKEFILE,
        "Refs.lean": "def Big (n : Nat) := 0 < n",
        "Paper.lean": stated + "by unfold Big; decide",
    }
    (receipt,) = verify(lab, files, "--problem=set.toml:one", "--answer=main", "--yes", status=1)
    assert receipt["reason"] == "statement_mismatch"


def test_repositories_that_name_one_commit_differently_share_its_build(lab, upstream):
    files = over(upstream, 6)
    write_files(lab.folder / "by_tag", files)
    manifest = files["lake-manifest.json"].replace('"inputRev": "v1"', '"inputRev": "main"')
    assert manifest != files["lake-manifest.json"]
    write_files(lab.folder / "by_branch", files | {"lake-manifest.json": manifest})

    first = lab.erdos("verify", "by_tag", "--yes", "--no-screen")
    second = lab.erdos("verify", "by_branch", "--yes", "--no-screen")

    assert "Building standardLibraries" in first.stderr
    assert "Building" not in second.stderr


def test_a_commit_that_the_upstream_only_serves_is_named_and_shown(lab, hosts, upstream):
    repository = hosts.repository("aesop")
    git(repository, "checkout", "--quiet", "-b", "pull-request")
    forked = hosts.commit("aesop", {"Aesop.lean": "def Big (n : Nat) := 0 < n"})
    git(repository, "checkout", "--quiet", "main")
    (receipt,) = verify(lab, over(forked, 1), "--yes")
    assert "no main branch or tag" in receipt["warnings"][0]
    assert receipt["meaning"]["definitions"][0]["place"] == "aesop:Aesop.lean:1"
    lab.file("Problem.lean", "import Aesop\ntheorem main : Big 1 := sorry")
    said = refusal(lab, {}, "--yes", "--problem=Problem.lean", "--answer=main")
    assert "pins no commit that its upstream has published" in said


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"config.json": "{}"}, "no Comparator configuration"),
        ({"lean-toolchain": "./bin"}, "must pin one of Lean's own releases"),
        ({"lakefile.toml": "lean_lib = 3"}, "under [[lean_lib]]"),
        ({"lakefile.toml": LAKEFILE + "globs = 3"}, "globs must be a text or a list"),
        ({"config.json": config(challenge="Gone")}, "no module Gone"),
        ({"config.json": config(challenge="Init"), "Init.lean": ""}, "Init"),
        (
            {
                "config.json": config(challenge="Secret"),
                "lakefile.toml": LAKEFILE + 'srcDir = ".."',
            },
            "no module Secret",
        ),
    ],
)
def test_a_repository_that_cannot_be_used_is_bad_input(lab, files, said):
    lab.file("Secret.lean", EASY + "sorry")
    assert said in refusal(lab, claim() | files)


@pytest.mark.parametrize("target", ["secret", "lake-manifest.json", "claim/.git/config"])
def test_no_link_leads_to_a_file_of_the_users(lab, target):
    (lab.folder / "claim").mkdir()
    (lab.folder / "claim/lake-manifest.json").symlink_to(lab.file(target, "{}"))
    assert "not a plain file" in refusal(lab, claim())


def test_packages_of_one_repository_may_share_their_toolchain(lab, hosts):
    folder = hosts.repository("linked")
    (folder / "inner").mkdir(parents=True)
    (folder / "inner/lean-toolchain").symlink_to("../lean-toolchain")
    files = {f"inner/{name}": text for name, text in claim().items() if name != "lean-toolchain"}
    address = hosts.commit("linked", files | {"lean-toolchain": TOOLCHAIN})
    for source in (folder, address):
        (receipt,) = lab.json("verify", source, "--no-screen")
        assert receipt["verdict"] == "proved"


def test_receipts_are_not_written_over_other_files(lab):
    assert "config.json, which is no receipt" in refusal(lab, claim(), "--out=claim")


def test_check_points_to_verify(lab):
    write_files(lab.folder / "claim", {"lakefile.toml": LAKEFILE, "Paper.lean": ""})
    problem = lab.file("Problem.lean", EASY + "sorry")
    assert "erdos verify claim" in lab.erdos("check", problem, "claim", status=2).stderr


def test_a_receipt_is_audited_from_its_address(lab, hosts):
    address = hosts.commit("claim", claim(solution=EASY + "sorry"))
    lab.erdos("verify", address, "--no-screen", "--out=out", status=1)
    receipt = json.loads((lab.folder / "out/config.json").read_text())
    assert receipt["source"]["address"] == address
    assert "Pass --yes" in lab.erdos("audit", "out/config.json", status=2).stderr
    assert lab.json("audit", "out/config.json", "--yes")["ok"]
    receipt |= {"verdict": "proved", "files": receipt["files"] | {"Solution.lean": "0" * 64}}
    receipt["meaning"]["statements"][0]["kernel"] = "theorem main : RiemannHypothesis"
    faults = lab.json("audit", lab.file("forged.json", json.dumps(receipt)), "--yes", status=1)[
        "faults"
    ]
    assert "Solution.lean is not as the receipt has it." in faults
    assert "For the verdict, the receipt has proved, and the check gives rejected." in faults
    assert any("statement's meaning" in fault for fault in faults)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"format": "other"}, "not the receipt of one claim"),
        ({"files": 3}, "files"),
        (
            {
                "claim": {
                    "problem": {"name": "P", "files": {"RefereesProblem.lean": "", "../X.lean": ""}}
                }
            },
            "not those of",
        ),
        ({"source": {"address": "http://127.0.0.1:1/claim.git@main"}}, "full hash"),
    ],
)
def test_a_malformed_receipt_is_bad_input(lab, change, said):
    receipt = {"format": "erdos-receipt-1", "name": "a", "date": "", "version": ""}
    receipt |= {"claim": {"config": "a.json"}, "source": {"folder": "gone"}}
    file = lab.file("receipt.json", json.dumps(receipt | change))
    assert said in lab.erdos("audit", file, status=2).stderr
