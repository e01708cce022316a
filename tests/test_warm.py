"""What checks share: that it is used, that it changes no answer, and that no submission can reach it."""

import asyncio
import os
import re
import time
from contextlib import AsyncExitStack
from dataclasses import replace
from unittest import mock

import pytest
from helpers import PROOF, TRUE
from lake_projects import lake_build, package
from scripted import bash, call, in_order, write

from harness.files import digest, write_files
from harness.lean.checker import Checker, CheckerSettings, Pipeline, Statement, challenge_sources
from harness.lean.checker.build_memory import BuildMemory
from harness.lean.checker.choosing_snapshots import Snapshots
from harness.lean.checker.compile import Compiler
from harness.lean.checker.steps import Steps
from harness.lean.checker.warm_cache import UNUSED_SECONDS, WarmCache
from harness.lean.source.headers import LibraryHeaders, plain_header
from harness.lean.source.module_headers import ModuleHeaders
from harness.lean.source.scanner import Sources

HEADER = "import Research.Definitions\n"
CLAIM = "theorem foo (n : Nat) : Research.sextuple n = 6 * n := "
STATEMENT = f"{HEADER}{CLAIM}sorry\n"
BY_OMEGA = "by unfold Research.sextuple Base.triple; omega\n"
SHARED = f"import Challenge\ntheorem foo.proof : type_of% @foo := fun n => {BY_OMEGA}"
IS_WARM = '((← IO.FS.readFile "/proc/self/maps").splitOn "/opt/warm").length > 1'
MUST_BE_WARM = f'#eval show IO Unit from do unless {IS_WARM} do throw (IO.userError "cold")\n'


def showing(command):
    """Return Lean that runs a command while it is compiled, and fails with what that printed."""
    process = f'IO.Process.output {{cmd := "sh", args := #["-c", "{command}"]}}'
    return f"#eval show IO Unit from do throw (IO.userError (← {process}).stdout)"


def solution(text, **helpers):
    return Sources(
        "Solution",
        {"Solution.lean": text} | {f"Solution/{name}.lean": each for name, each in helpers.items()},
    )


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """Warm entries go in a folder of this test's own."""
    made = WarmCache(tmp_path / "warm", 2**32)
    monkeypatch.setattr(
        WarmCache, "under", lambda root=None: replace(made, folder=root / "warm") if root else made
    )
    return made


@pytest.fixture
def judge(project, loop, cache):
    def check(proof, statement=STATEMENT, expose=None, certify=False):
        async def main():
            checker = await Checker.open(CheckerSettings(project=project, expose=expose))
            return await checker.check(
                Statement(challenge_sources(statement)), solution(proof), certify=certify
            )

        return loop.run(main())

    return check


def contents(folder):
    return {file: digest(file.read_bytes()) for file in folder.glob("*/*")}


def test_both_forms_are_compiled_warm_and_cannot_change_what_is_shared(judge, cache):
    for proof in (SHARED, f"-- Mine.\n{HEADER}\n{CLAIM}{BY_OMEGA}"):
        assert judge(proof + MUST_BE_WARM).verdict == "proved"
    before = contents(cache.folder)
    spoil = (
        "for f in /opt/warm/* /opt/warm/new /challenge/lib/*; "
        "do echo x > $f && echo wrote $f; done; rm -rf /opt/warm/*"
    )
    receipt = judge(SHARED + showing(spoil))
    assert receipt.reason == "compile_error"
    assert "wrote" not in receipt.message
    assert contents(cache.folder) == before
    assert judge(SHARED + MUST_BE_WARM).verdict == "proved"


def test_no_module_outside_the_view_is_reached_through_a_warm_entry(judge):
    answer = f"import Research.Problems.Solved\n{CLAIM}Research.recorded_answer n\n"
    assert [judge(answer).verdict for _ in range(3)] == ["proved"] * 3
    assert judge(answer + MUST_BE_WARM).verdict == "proved"
    assert judge(answer, expose=()).reason == "bad_import"
    search = "grep -rl recorded_answer /opt/warm /opt/library /challenge; ls /opt/warm"
    assert judge(SHARED + showing(search), expose=()).message.split("error: ")[1].split() == [
        "snapshot",
        "snapshot.files",
    ]


@pytest.mark.slow
def test_what_is_remembered_is_named_and_hides_no_flaw(judge, project):
    statement = STATEMENT.replace(HEADER, f"{HEADER}import Base.Flawed\n")
    first, second = (judge(SHARED, statement, certify=True) for _ in range(2))
    assert first.remembered == 0
    assert first.replayed > 500
    assert second.certified is True
    assert second.axioms == first.axioms
    assert second.remembered > 10
    assert second.replayed < 20
    using = (
        "import Challenge\ntheorem foo.proof : type_of% @foo := fun n => have := {}; " + BY_OMEGA
    )
    for _ in range(2):
        assert judge(using.format("Base.unchecked"), statement).verdict == "proved"
        assert (
            judge(using.format("Base.unchecked"), statement, certify=True).reason
            == "kernels_disagree"
        )
    assert (
        "Base.restsOnUnfinished → Base.unfinished → sorryAx"
        in judge(using.format("Base.restsOnUnfinished"), statement).message
    )


@pytest.mark.parametrize("recursor", ["Base.One.rec", "Base.Other.stray"])
def test_a_proof_from_a_forged_recursor_of_the_library_is_not_certified(judge, recursor):
    claim = "import Base.Flawed\ntheorem foo : False := "
    proof = f"{claim}@{recursor} (fun _ => False) .intro"
    assert judge(proof, f"{claim}sorry").verdict == "proved"
    receipt = judge(proof, f"{claim}sorry", certify=True)
    assert receipt.reason == "kernels_disagree"
    assert recursor in receipt.message


def test_a_remembered_axiom_counts_only_where_it_is_permitted(project, loop, cache):
    statement = "import Base.Flawed\ntheorem foo (a b : Nat) : a < a + b + 1 := sorry\n"
    proof = solution(
        "import Challenge\ntheorem foo.proof : type_of% @foo := fun a b => have := Base.restsOnAssumed; by omega"
    )

    async def main():
        checker = await Checker.open(CheckerSettings(project=project, expose=None))
        permitting = Statement(challenge_sources(statement), axioms=("Base.assumed",))
        learning = await checker.check(permitting, proof, certify=False)
        assert list(cache.folder.glob("*/memory"))
        plain = Statement(challenge_sources(statement))
        return learning, *[
            await checker.check(each, proof, certify=False) for each in (permitting, plain)
        ]

    learning, knowing, refused = loop.run(main())
    assert knowing.verdict == "proved"
    assert knowing.axioms == learning.axioms
    assert "Base.assumed" in knowing.axioms
    assert "Base.restsOnAssumed → Base.assumed" in refused.message


def test_a_recheck_remembers_nothing_from_another_process(lab, serve, cache, monkeypatch):
    lab.run(serve(in_order(write(PROOF), call("submit"))))
    assert list(cache.folder.glob("*/memory"))
    receipts = []
    check = Pipeline.check

    async def noting(self, challenge, *arguments, **options):
        receipts.append((await check(self, challenge, *arguments, **options), challenge.folder))
        return receipts[-1][0]

    monkeypatch.setattr(Pipeline, "check", noting)
    assert lab.json("audit", "test", "--recheck")["ok"]
    ((receipt, statement),) = receipts
    assert receipt.certified is True
    assert receipt.remembered == 0
    assert statement.exists() is False


def test_the_agents_lean_is_warm_where_the_header_allows(lab, serve, project, cache):
    files = {
        "Solution.lean": SHARED,
        "Solution/A.lean": HEADER,
        "Solution/Above.lean": "import Solution.A\nimport Challenge\n",
        "B.lean": "import Base.Triple\n",
    }
    runs = [
        "lean Solution.lean",
        "lake build",
        "lean B.lean",
        "lean -DmaxRecDepth=99 Solution.lean",
    ]
    server = serve(
        in_order(
            *(write(text + MUST_BE_WARM, name) for name, text in files.items()), *map(bash, runs)
        )
    )
    lab.run(server, lab.file("Problem.lean", STATEMENT), setup={"project": str(project)})
    alone, built, other_header, other_options = server.seen[8].results[4:]
    assert alone == "[No output.]"
    assert "cold" not in built
    assert (built.split("\n")[-1]) == ("Build completed.")
    assert "error: cold" in other_header
    assert "error: cold" in other_options


def test_the_agents_lean_goes_on_cold_when_its_snapshot_is_taken_away(lab, serve, project, cache):
    def script(seen):
        if seen.step == 1:
            for file in cache.folder.glob("*/snapshot*"):
                file.unlink()
        return in_order(write(SHARED + MUST_BE_WARM), bash("lean Solution.lean"))(seen)

    server = serve(script)
    lab.run(server, lab.file("Problem.lean", STATEMENT), setup={"project": str(project)})
    assert "error: cold" in server.seen[2].last


def test_exact_searches_a_saved_index_and_finds_what_it_finds_cold(lab, serve, project, cache):
    lemmas = f"""{HEADER}opaque Even' : Nat → Prop
axiom with_a_new_head : Even' 4
axiom with_a_known_head (n : Nat) : Research.sextuple n ≠ 7
axiom too_general {{p : Nat → Prop}} (h : Even' 5) : p 3
"""
    searches = f"""import Solution.Lemmas
example (a b : Nat) : Nat.gcd a b = Nat.gcd b a := by exact?
example : Even' 4 := by exact?
example (n : Nat) : Research.sextuple n ≠ 7 := by exact?
example (p : Nat → Prop) (h : Even' 5) : p 3 := by exact?
#eval show IO Bool from do return {IS_WARM.replace("/opt/warm", "-index/index")}
"""
    files = [write(lemmas, "Solution/Lemmas.lean"), bash("lake build"), write(searches, "A.lean")]
    server = serve(in_order(*files, bash("lean A.lean"), bash("lean -DmaxRecDepth=999 A.lean")))
    lab.run(server, lab.file("Problem.lean", STATEMENT), setup={"project": str(project)})
    warm, cold = server.seen[5].results[3:]
    found = re.findall(r"exact ([\w.]+)", warm)
    assert found == ["Nat.gcd_comm", "with_a_new_head", "with_a_known_head", "too_general"]
    assert warm.removesuffix("true") == cold.removesuffix("false") != cold


def test_an_error_has_the_same_place_warm_and_cold(pipeline, loop, monkeypatch):
    challenge = loop.run(pipeline.prepare(challenge_sources(TRUE.read_text()), "test")).targeting(
        None, "test"
    )
    texts = [
        "example : 1 = 2 := by\n  rfl",
        "/- a\nb -/  import   Init -- c\n\n  example : 1 = 2 := rfl",
        "\nimport Init def x := y",
    ]
    monkeypatch.setattr("harness.lean.checker.choosing_snapshots.WHEN_REPEATED", 1)
    warm = [loop.run(pipeline.check(challenge, solution(text))).message for text in texts]
    monkeypatch.setenv("ERDOS_WARM_LIMIT", "0")
    assert [loop.run(pipeline.check(challenge, solution(text))).message for text in texts] == warm
    assert [message.split(": ")[0] for message in warm] == [
        "Solution.lean:2:2",
        "Solution.lean:4:21",
        "Solution.lean:2:21",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "/-! Doc. -/\nimport A\n",
        "import\tA\n",
        "import «A B»\n",
        "prelude\n",
        "import A\nin def",
        "import A\nimport 1",
    ],
)
def test_a_header_that_lean_might_read_otherwise_is_left_alone(text):
    assert plain_header(text) is None


@pytest.mark.parametrize(
    ("text", "header"),
    [
        ("-- One.\n  import   L  def x", "import L"),
        ("import Own.A", "import L\nimport M"),
        ("import M\nimport Own.B\nimport N", "import M\nimport L"),
        ("import Own.Bare\nimport L", ""),
        ("module\nimport L", "module\nimport L"),
        ("module\nimport Own.A", None),
    ],
)
def test_a_snapshot_holds_what_lean_would_load_before_any_own_module(text, header):
    own = {"Own.A": ("L", "M"), "Own.B": ("Own.A", "N"), "Own.Bare": ()}
    assert LibraryHeaders(own).of(text) == header


@pytest.mark.parametrize(
    ("imports", "header"),
    [
        ("public import Own.A", "public import L"),
        ("import Own.A", "import L"),
        ("import all Own.A", "import L\nimport M"),
        ("public import L\nimport Own.A", "public import L"),
        ("import Own.A\npublic import L", "import L\npublic import L"),
        ("import M\nmeta import Own.A", "import M\nmeta import L\nmeta import M"),
        ("import all Own.Whole", "import all L"),
        ("meta import Own.A", None),  # No header can ask for the code of M alone.
        ("import Own.A\nimport N", None),  # Lean would load N after Own.A.
        ("import Own.A\nimport all L", None),
        ("import Own.A\nmeta import L", None),  # Lean would load what L needs after Own.A.
        ("meta import all Own.Whole\nimport Own.Whole", None),
        ("import Own.Plain", None),
        ("import Own.Cycle", None),
    ],
)
def test_a_modules_snapshot_holds_as_much_of_the_library_as_it_would_see(imports, header):
    own = {
        "Own/A.lean": "module\npublic import L\nimport M",
        "Own/Whole.lean": "module\nimport all L",
        "Own/Plain.lean": "import L",
        "Own/Cycle.lean": "module\npublic import Own.Cycle",
    }
    assert ModuleHeaders(own).of(f"module\n{imports}") == (header and f"module\n{header}")


def test_a_long_chain_of_modules_needs_no_recursion():
    own = {f"M{number}": (f"M{number + 1}",) for number in range(20_000)}
    assert LibraryHeaders(own).of("import M0") == "import M20000"
    files = {f"{name}.lean": f"module\npublic import {below}" for name, (below,) in own.items()}
    assert ModuleHeaders(files).of("module\nimport M0") == "module\nimport M20000"


def test_a_cycle_is_walked_once_for_all_the_files_above_it(monkeypatch):
    files = {f"M{n}.lean": f"module\npublic import M{min(n + 1, 99)}" for n in range(100)}
    walked = []
    seen_through = ModuleHeaders._seen_through

    def counting(headers, own):
        walked.append(own)
        return seen_through(headers, own)

    monkeypatch.setattr(ModuleHeaders, "_seen_through", counting)
    headers = ModuleHeaders(files)
    assert {headers.of(text) for text in files.values()} == {None}
    assert len(walked) == 99


LAYERS = {
    "Notions": """import Challenge
namespace Mine
def step : Nat → Nat | 0 => 1 | n + 1 => step n
@[simp] theorem step_eq (n) : step n = 1 := by induction n <;> simp_all [step]
scoped notation "⟪" n "⟫" => step n
structure Pair where (left right : Nat)
instance : Add Pair := ⟨fun a b => ⟨a.left + b.left, a.right + b.right⟩⟩
@[ext] theorem Pair.same (a b : Pair) (_ : a.left = b.left) (_ : a.right = b.right) : a = b := by
  cases a; cases b; simp_all
macro "finish" : tactic => `(tactic| (simp <;> omega))
@[grind =] theorem step_succ (n) : step (n + 1) = 1 := step_eq _
private def hidden := 1
end Mine
""",
    "Left": "import Solution.Notions\ntheorem left : Research.sextuple 0 = 0 := by rw [Research.sextuple]; rfl",
    "Right": "import Solution.Notions\ntheorem right : Research.sextuple 0 = 0 := by rw [Research.sextuple]; rfl",
    "Uses": """import Solution.Left
import Solution.Right
import Base.Flawed
open Mine
private def hidden := 2
theorem one (n) : ⟪n⟫ < 2 := by finish
theorem two (a b : Pair) : a + b = b + a := by ext <;> exact Nat.add_comm ..
theorem three (n) : 0 < step (n + 1) := by grind
#guard step 4 == 1
""",
    "Attribute": "import Challenge\nimport Lean\nregister_simp_attr mine\ninitialize count : IO.Ref Nat ← IO.mkRef 3",
    "Tagged": "import Solution.Attribute\n@[mine] theorem zero : 0 + 0 = 0 := rfl\n#eval count.get",
}
OVER_LAYERS = SHARED.replace("Challenge", "Solution.Uses\nimport Solution.Tagged")
OVER_LAYERS += "example : 0 + 0 = 0 := by simp only [mine]\n"

MODULE = "module\npublic import Std.Data.HashMap\n"
MODULES = {
    "Unseen": f"{MODULE}public def unseen := 7",
    "Notions": f"""{MODULE}import Solution.Unseen
public section
@[expose] def step : Nat → Nat | 0 => 1 | n + 1 => step n
@[simp] theorem step_eq (n) : step n = 1 := by induction n <;> simp_all [step]
def sealed := unseen
macro "finish" : tactic => `(tactic| (simp <;> omega))
private def hidden := 1
namespace Shared
end Shared
""",
    "Public": f"""{MODULE}public import Solution.Notions
public theorem one (n) : step n < 2 := by finish
@[expose] public def twice (n) := step (step n)
def unseen := 8
namespace Shared
end Shared
example : True := by
  fail_if_success have : sealed = 7 := rfl
  trivial
""",
    "Whole": f"{MODULE}import all Solution.Notions\nexample : sealed + hidden = unseen + 1 := rfl",
    "Code": f"{MODULE}meta import Solution.Notions\n#guard sealed == 7",
    "Above": f"{MODULE}import Solution.Public\nnamespace Shared\ntheorem two : twice 3 = 1 := by simp [twice]",
}
OVER_MODULES = SHARED.replace(
    "Challenge", "Challenge\nimport Solution.Whole\nimport Solution.Code\nimport Solution.Above"
)


@pytest.mark.parametrize(
    ("layers", "root"), [(LAYERS, OVER_LAYERS), (MODULES, OVER_MODULES)], ids=["plain", "module"]
)
def test_modules_over_other_modules_are_warm_and_compile_to_the_bytes_that_lean_gives(
    project, loop, cache, tmp_path, monkeypatch, layers, root
):
    monkeypatch.setattr("harness.lean.checker.choosing_snapshots.WHEN_REPEATED", 1)

    async def build(name, ending=""):
        checker = await Checker.open(CheckerSettings(project=project, expose=None))
        files = {module: f"{text}\n{ending}" for module, text in layers.items()}
        memory = BuildMemory(tmp_path / "builds" / name)
        statement = Statement(challenge_sources(STATEMENT))
        sources = solution(root + ending, **files)
        receipt = await checker.check(statement, sources, certify=False, memory=memory)
        assert receipt.verdict == "proved", receipt.message
        built = (file for file in memory.folder.rglob("*") if file.is_file())
        return {file.name: digest(file.read_bytes()) for file in built}

    loop.run(build("guarded", MUST_BE_WARM))
    warm = loop.run(build("warm"))
    with mock.patch.object(Snapshots, "for_files", return_value={}):
        assert loop.run(build("cold")) == warm
    assert sum(name.endswith(".olean") for name in warm) == len(layers) + 1


@pytest.mark.parametrize(
    ("sources", "said"),
    [
        (
            solution("import Solution.A\nimport Solution.B", A="def x := 1", B="def x := 2"),
            "import Solution.B failed, environment already contains 'x'",
        ),
        (solution("import Solution.Aux", Aux=""), "'Aux' is a reserved file name"),
        (
            Sources(
                "Solution", {"Solution.lean": "import Std\nimport Std.Mine", "Std/Mine.lean": ""}
            ),
            "Std.olean",
        ),
        (
            replace(
                solution("def same (x : α) := x"),
                options={"Solution.lean": {"autoImplicit": "false"}},
            ),
            "Unknown identifier `α`",
        ),
        (
            solution(
                "module\nimport Solution.A\n@[expose] public def y : Nat := x",
                A="module\npublic def x := 1",
            ),
            "imported privately",
        ),
    ],
    ids=[
        "one name twice",
        "reserved file name",
        "the library's root",
        "the file's options",
        "a private import",
    ],
)
def test_what_lean_refuses_is_refused_warm_in_the_same_words(
    pipeline, loop, monkeypatch, sources, said
):
    monkeypatch.setattr("harness.lean.checker.choosing_snapshots.WHEN_REPEATED", 1)
    challenge = loop.run(pipeline.prepare(challenge_sources(TRUE.read_text()), "test"))
    warm = loop.run(pipeline.check(challenge.targeting(None, "test"), sources))
    assert said in warm.message
    with mock.patch.object(Snapshots, "for_files", return_value={}):
        cold = loop.run(pipeline.check(challenge.targeting(None, "test"), sources))
    assert warm.message == cold.message


def test_unchanged_modules_are_not_compiled_again_until_a_proof_is_certified(
    pipeline, loop, tmp_path, monkeypatch
):
    compiled = []
    compile_one = Compiler._compile_one
    monkeypatch.setattr(
        Compiler,
        "_compile_one",
        lambda self, module, *rest: compiled.append(module) or compile_one(self, module, *rest),
    )
    challenge = loop.run(
        pipeline.prepare(challenge_sources("theorem foo : 1 = 1 := sorry"), "test")
    ).targeting(None, "test")
    memory = BuildMemory(tmp_path / "build")
    root = "import Solution.B\nimport Solution.C\ntheorem foo : 1 = 1 := b"
    helpers = {
        "A": "theorem a : 1 = 1 := sorry",
        "B": "import Solution.A\ntheorem b : 1 = 1 := a",
        "C": "",
    }

    def check(certify=False, **changed):
        compiled.clear()
        receipt = loop.run(
            pipeline.check(
                challenge, solution(root, **helpers | changed), certify=certify, memory=memory
            )
        )
        return (
            receipt.reason,
            receipt.certified,
            sorted(each.removeprefix("Solution.") for each in compiled),
        )

    assert check() == ("sorry", False, ["A", "B", "C", "Solution"])
    assert check(certify=True) == ("sorry", False, [])
    assert check(A="theorem a : 1 = 1 := rfl") == (None, False, ["A", "B", "Solution"])
    assert check(A="theorem a : 1 = 1 := rfl", certify=True) == (
        None,
        True,
        ["A", "B", "C", "Solution"],
    )


def test_the_check_from_nothing_has_a_clock_of_its_own(pipeline, loop, tmp_path, monkeypatch):
    challenge = loop.run(
        pipeline.prepare(challenge_sources("theorem foo : 1 = 1 := sorry"), "t")
    ).targeting(None, "t")
    memory = BuildMemory(tmp_path / "build")
    root = "import Solution.A\ntheorem foo : 1 = 1 := rfl"
    deadlines = []
    verify = Steps.verify
    monkeypatch.setattr(
        Steps,
        "verify",
        lambda self, *a, **k: deadlines.append(self.deadline) or verify(self, *a, **k),
    )
    for text in ("module\npublic def a := 1", "def a := 1"):
        # The first leaves parts that the second must not find.
        assert (
            loop.run(pipeline.check(challenge, solution(root, A=text), memory=memory)).verdict
            == "proved"
        )
    assert loop.run(
        pipeline.check(challenge, solution(root, A=text), certify=True, memory=memory)
    ).certified
    assert len(set(deadlines)) == len(deadlines) == 4


def test_a_submissions_module_comes_before_the_librarys_of_that_name(project, loop, cache):
    files = {
        "Solution.lean": "import Base.Triple\ntheorem foo : 1 = 1 := mine",
        "Base/Triple.lean": "def mine := @rfl _ 1",
    }

    async def main():
        checker = await Checker.open(CheckerSettings(project=project, expose=None))
        challenge = Statement(challenge_sources("theorem foo : 1 = 1 := sorry"))
        return [
            await checker.check(challenge, Sources("Solution", files), certify=False)
            for _ in range(4)
        ]

    assert [receipt.verdict for receipt in loop.run(main())] == ["proved"] * 4


def test_two_modules_of_a_library_may_have_the_same_address(pipeline, loop, cache, tmp_path):
    """Lean takes a module's address from the hash of its name. In a large library, some overlap."""
    modules = {
        f"Same.M{number}": f"module\n@[expose] public def m{number} := {number}\n"
        for number in (46102, 92526)
    }
    project = tmp_path / "same"
    write_files(project, package("same", "Same", modules))
    lake_build(pipeline.sandbox, project)
    assert len({file.read_bytes()[80:88] for file in project.rglob("*.olean")}) == 1
    header = "".join(f"import {module}\n" for module in modules)
    claim = f"{header}theorem foo : m92526 - m46102 = 46424 := "

    async def check(proof):
        checker = await Checker.open(CheckerSettings(project=project, expose=["Same"]))
        statement = Statement(challenge_sources(f"{claim}sorry\n"))
        return await checker.check(statement, solution(proof), certify=True)

    assert loop.run(check(f"{claim}by decide\n{MUST_BE_WARM}")).verdict == "proved"
    assert not list(cache.folder.glob("*/discarded"))


@pytest.mark.parametrize("damaged", ["library", "snapshot"])
def test_a_damaged_entry_changes_no_verdict_and_is_made_again(judge, cache, damaged):
    proof = f"{HEADER}{CLAIM}{BY_OMEGA}"
    assert judge(proof).verdict == "proved"
    for statement in (STATEMENT, f"{STATEMENT}-- {os.urandom(8).hex()}\n"):
        (file,) = cache.folder.glob(f"*/{damaged}")
        file.write_bytes(b"")
        assert [judge(text, statement).verdict for text in (proof, proof + MUST_BE_WARM)] == [
            "proved"
        ] * 2
        assert file.stat().st_size


def test_the_cache_keeps_to_its_bound_and_drops_what_is_unused(tmp_path):
    cache = WarmCache(tmp_path, 2500)
    made = []

    async def make(folder):
        made.append(folder.stem)
        (folder / "data").write_bytes(b"x" * 800)
        return folder.stem != "bad"

    async def use(key, after=1):
        await asyncio.sleep(0.02)  # Entries are ordered by their times.
        async with cache.entry(key, make, after=after) as folder:
            return folder is not None

    def kept():
        return sorted(file.parent.name for file in tmp_path.glob("*/data"))

    async def main():
        async with AsyncExitStack() as held:
            await held.enter_async_context(cache.entry("a", make, after=1))
            assert [await use("b"), await use("c"), await use("d")] == [True] * 3
            assert kept() == ["a", "d"], "an entry that is in use stays, though it is the oldest"
        assert [await use("e", after=2) for _ in range(2)] == [False, True]
        assert [await use("bad") for _ in range(7)] == [False] * 7
        assert made.count("bad") == 3, "a failure is tried again ever more seldom"

    asyncio.run(main())
    assert kept() == ["d", "e"]
    for path in tmp_path.iterdir():
        os.utime(path, (0, time.time() - UNUSED_SECONDS - (-60 if path.name == "e" else 60)))
    cache.trim()
    assert [path.name for path in tmp_path.iterdir()] == ["e"]


def test_requests_that_could_wait_do_not_delay_one_that_cannot(tmp_path):
    cache = WarmCache(tmp_path, 2500)

    async def make(folder):
        (folder / "data").write_bytes(b"x")
        return True

    async def use(after):
        async with cache.entry("a", make, after=after) as folder:
            return folder is not None

    assert [asyncio.run(use(after)) for after in (3, 3, 1)] == [False, False, True]
