"""Sets: the shipped ones, versions, splits, exports and screening."""

import asyncio
import re
import shutil
import uuid
from collections import Counter

import pytest
from helpers import ROOT, TRUE
from scripted import call, in_order, write

from harness.errors import BadInput
from harness.lean.checker import challenge_sources
from harness.lean.source.scanner import Sources
from harness.problems.sets import load_set, split_of
from harness.records.problem import Problem
from harness.tracks.lean.screening.duplicates import duplicates

CALIBRATION = load_set("calibration").problems
OPEN = load_set("open").problems


def test_the_shipped_sets_are_as_described():
    assert Counter(problem.labels["band"] for problem in CALIBRATION) == {
        "easy": 14,
        "medium": 14,
        "hard": 14,
    }
    assert sum(not problem.private["truth"] for problem in CALIBRATION) == 15
    assert len(OPEN) == 30
    for problem in OPEN:
        assert problem.status == "open"
        assert (problem.source) == (f"https://www.erdosproblems.com/{problem.erdos}")
        assert "\nexample " in problem.statement
        assert problem.informal
    assert all("model-written" in problem.labels["authorship"] for problem in OPEN + CALIBRATION)
    assert duplicates(OPEN + CALIBRATION) == []


@pytest.mark.slow
def test_every_shipped_statement_compiles_and_every_reference_settles_its_own(pipeline, loop):
    async def verdict(problem):
        challenge = (
            await pipeline.prepare(challenge_sources(problem.statement), problem.id)
        ).targeting(None, problem.id)
        reference = problem.private.get("reference")
        if reference:
            async with pipeline.slots:
                return (
                    await pipeline.check(
                        challenge, Sources("Solution", {"Solution.lean": reference})
                    )
                ).verdict
        return None

    async def main():
        return await asyncio.gather(*map(verdict, CALIBRATION + OPEN))

    expected = ["proved" if problem.private["truth"] else "disproved" for problem in CALIBRATION]
    assert loop.run(main()) == expected + [None] * len(OPEN)


@pytest.mark.slow
def test_the_baseline_fails_on_most_of_the_top_band(lab):
    only = [f"--only={problem.id}" for problem in CALIBRATION if problem.labels["band"] == "hard"]
    report = lab.json("run", "calibration", "--name=a", "--model=baseline", *only)
    assert report["models"][0]["solved"] <= 3
    assert report["not_a_score"] == ["It covers 14 of the set's 42 problems."]


@pytest.mark.slow
def test_a_shipped_problem_runs_over_a_project_and_its_reference_stays_out_of_sight(
    lab, serve, project
):
    problem = next(problem for problem in CALIBRATION if problem.id == "sum_of_odds")
    proof = problem.private["reference"].replace(
        "import Challenge", "import Challenge\nimport Extra"
    )
    server = serve(
        in_order(
            call(
                "bash",
                command="grep -rl 'induction n <;>' /challenge /workspace /opt/erdos /opt/source",
            ),
            write(proof),
            call("submit"),
        )
    )
    flags = ["--name=a", "--yes", "--only=sum_of_odds", "--project", project, *server.arguments()]
    assert lab.json("run", "calibration", *flags)["models"][0]["solved"] == 1
    assert server.seen[1].last == "[Exit status 1.]"
    assert not re.search(r"induction n|truth|sum_of_odds\.lean", str(server.seen[0].body))


def manifest(lab, *entries, head=""):
    tables = "".join(f"\n[[problem]]\n{entry}\n" for entry in entries)
    return str(lab.file("set.toml", head + tables))


def entry(name, more=""):
    return f'id = "{name}"\nstatement = "theorem {name} : {len(name)} = {len(name)} := sorry"\n{more}'.strip()


def test_any_change_makes_a_new_version_and_order_and_line_ends_do_not(lab):
    def version(*entries):
        return load_set(manifest(lab, *entries)).digest

    base = version(entry("a"), entry("b"))
    changed = [
        entry("c"),
        entry("b", "truth = true"),
        entry("b", "topics = ['x']"),
        entry("b", "retired = 'Wrong.'"),
    ]
    assert len({base, version(entry("a")), *(version(entry("a"), other) for other in changed)}) == 6
    assert version(entry("b"), entry("a")) == base
    saved = lab.file(
        "saved.toml", "\ufeff" + (lab.folder / "set.toml").read_text().replace("\n", "\r\n\r\n")
    )
    assert load_set(str(saved)).digest == base


def test_splits_follow_the_id_alone():
    splits = [split_of(f"p{number}", {"hidden": 0.2, "dev": 0.1}) for number in range(2000)]
    assert {name: round(count / 2000, 1) for name, count in Counter(splits).items()} == {
        "main": 0.7,
        "hidden": 0.2,
        "dev": 0.1,
    }
    assert splits == [split_of(f"p{number}", {"dev": 0.1, "hidden": 0.2}) for number in range(2000)]


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        (
            [entry("a"), entry("b", "staus = 'open'")],
            r"set.toml:9: unknown key 'staus'. Did you mean 'status'",
        ),
        ([entry("a"), entry("b"), entry("a")], r"set.toml:11: the id 'a' is used twice"),
        ([entry("a"), 'id = "b"\nfile = "absent.lean"'], r"set.toml:7: Cannot read .*absent.lean"),
        ([entry("a", "solved_on = 'last year'")], r"set.toml:5: solved_on"),
        (['statement = "x"'], r"set.toml:2: the key 'id' is missing"),
    ],
)
def test_a_fault_in_a_manifest_names_its_file_and_line(lab, entries, message):
    with pytest.raises(BadInput, match=message):
        load_set(manifest(lab, *entries))


def test_a_public_export_has_no_private_field_and_no_hidden_split(lab):
    lab.file("proof.lean", "SECRET")
    path = manifest(
        lab,
        entry("a", "truth = false\nreference = 'proof.lean'\nsolved_on = 2020-01-02"),
        entry("SECRET", "split = 'hidden'"),
    )
    lab.erdos("problems", "export", path, "--out", "public")
    everything = "".join(file.read_text() for file in (lab.folder / "public").rglob("*.*"))
    everything += (
        lab.erdos("problems", "list", path, "--json").stdout
        + lab.erdos("problems", "show", f"{path}:a").stdout
    )
    assert not re.search("SECRET|truth|private", everything)
    assert [p.public() for p in load_set(str(lab.folder / "public")).problems] == [
        load_set(path).problems[0].public()
    ]


def test_a_retired_statement_is_not_planned_and_the_rest_is_still_a_score(lab):
    path = manifest(lab, entry("a"), entry("bb", "retired = 'Misstated.'"))
    report = lab.json("run", path, "--name=a", "--model=baseline")
    assert report["is_score"] is True
    assert report["models"][0]["planned"] == 1


def test_duplicates_are_found_up_to_renaming():
    texts = {
        "a": "def f (n : Nat) := n + n\ntheorem a (x y : Nat) : ∀ k, f x ≤ y + k := sorry",
        "b": "namespace B\n/-- Twice. -/\ndef g (m : ℕ) := m + m\n"
        "lemma b (p q : ℕ) :\n  ∀ j, g p <= q + j := by\n  sorry\nend B",
        "swapped": "def f (n : Nat) := n + n\ntheorem a (x y : Nat) : ∀ k, f y ≤ x + k := sorry",
        "other_definition": "def f (n : Nat) := n * n\ntheorem a (x y : Nat) : ∀ k, f x ≤ y + k := sorry",
    }
    assert duplicates(Problem(id=name, statement=text) for name, text in texts.items()) == [
        ["a", "b"]
    ]


PLANTED = {
    "contradictory_hypotheses": "theorem p (f : Nat → Nat) (n : Nat) (h : n < 3) (k : 5 < n) : f n = 0 := sorry",
    "trivially_false": "theorem p : ∀ n : Nat, n < n * n := sorry",
    "truncated_subtraction": "def g (f : Nat → Nat) (n) := f (n + 1) - f n\ntheorem p (f) : ∃ n, g f n = 0 := sorry",
    "division_by_zero": "theorem p (f : Nat → Nat) : ∃ n, 4 / f n = 1 := sorry",
    "exists_implies": "theorem p (f : Nat → Nat) : ∃ n, 24 < n → f n = 0 := sorry",
    "auto_bound": "set_option autoImplicit true\ntheorem p (f : Nat → Nat) (n : Nat) : f n = f m := sorry",
}


def test_a_try_that_times_out_and_a_divisor_that_is_never_0_give_no_warning(lab):
    """Lean says of a theorem whose proof timed out that it rests on no axiom."""
    shutil.copy(ROOT / "lean_project/Erdos/Open/Problem17.lean", lab.file("set/open.lean", ""))
    lab.file(
        "set/divides.lean",
        "theorem p (f : Nat → Nat) : ∃ i, f i / 3 ^ i = f 0 / (i + 1) + 1 := sorry",
    )
    found = {each["id"]: list(each["warnings"]) for each in lab.json("problems", "screen", "set")}
    assert found == {"open": [], "divides": ["rounded_division"]}


def test_grind_is_tried_on_a_statement_with_a_reducible_definition(lab):
    stated = "abbrev square (a : Int) := a * a\n"
    stated += "theorem p (a b : Int) : square (a + b) = square a + 2 * a * b + square b := sorry"
    lab.file("set/ring.lean", stated)
    (found,) = lab.json("problems", "screen", "set")
    assert "grind" in found["warnings"]["trivially_true"]


def test_a_screen_that_met_a_limit_says_so_and_is_done_again(lab, monkeypatch):
    lab.file("set/easy.lean", f"-- {uuid.uuid4()}\ntheorem p (a b : Nat) : a ≤ a + b := sorry")
    with monkeypatch.context() as hurried:
        hurried.setattr("harness.tracks.lean.baseline._TACTIC_SECONDS", 0.001)
        hurried.setattr("harness.tracks.lean.baseline._SEARCH_SECONDS", 0.001)
        (found,) = lab.json("problems", "screen", "set")
    assert "time limit" in found["warnings"]["incomplete"]
    (found,) = lab.json("problems", "screen", "set")
    assert list(found["warnings"]) == ["trivially_true"]


@pytest.mark.slow
def test_screening_finds_planted_misformalizations(lab):
    for name, text in PLANTED.items():
        lab.file(f"set/{name}.lean", text)
    lab.file(
        "set/duplicate.lean", PLANTED["trivially_false"].replace("n ", "k ").replace("n:", "k:")
    )
    lab.file(
        "set/sound.lean",
        "theorem p (f : Nat → Nat) (h : ∀ n, f n ≤ 5) : ∃ a b, a < b ∧ f a = f b := sorry",
    )
    lab.file("set/hollow.lean", "def f : Nat := 1 + sorry\ntheorem p : f = 0 := sorry")
    found = {each["id"]: each for each in lab.json("problems", "screen", "set", status=1)}
    for name in [*PLANTED, "duplicate"]:
        assert name in found[name]["warnings"], found[name]
    assert found["trivially_false"]["warnings"]["trivially_false"] == "It fails at n = 0."
    assert "trivially_true" in found["contradictory_hypotheses"]["warnings"]
    assert found["sound"] == {"id": "sound", "error": None, "warnings": {}}
    assert "rests on `sorry`" in found["hollow"]["error"]


def test_before_a_campaign_screening_only_warns_and_a_cheap_solve_of_an_open_problem_is_flagged(
    lab, serve
):
    path = manifest(lab, f'id = "easy"\nfile = "{TRUE}"\nstatus = "open"')
    server = serve(in_order(write((TRUE.parent / "Solution.lean").read_text())))
    done = lab.erdos("run", path, "--name=test", "--yes", *server.arguments())
    assert "easy: The baseline shows that it is true" in done.stderr
    assert [(flag["attempt"], flag["kind"]) for flag in lab.report()["flags"]] == [
        ("test/1", "cheap_solve")
    ]
