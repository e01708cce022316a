import json
import shutil
import tomllib

import pytest
from helpers import FALSE, ROOT, problems_in
from scripted import call, in_order, write

from harness.files import write_files
from harness.problems.sets import load_set, read_selection
from harness.sandbox import Box, Mount, run
from harness.tracks.lean.importers.formal_conjectures import import_formal_conjectures

CHECKOUT = ROOT / "tests/conjectures"
VARIANT = "Erdos9001.erdos_9001.variants"
EXCLUDED = {
    f"{VARIANT}.dependent": "may depend on m",
    f"{VARIANT}.open_and_dependent": "may depend on m",
    f"{VARIANT}.hollow": "rests on exists_big",
}


def test_formal_conjectures_from_text_alone(lab):
    summary = lab.json("problems", "import", "formal-conjectures", CHECKOUT, "--out", "fc")
    assert summary["imported"] == 10
    assert summary["unconfirmed"] == 10
    assert summary["excluded"].keys() == EXCLUDED.keys()
    listed = tomllib.loads((lab.folder / "fc/excluded.toml").read_text())["excluded"]
    assert all(EXCLUDED[entry["id"]] in entry["reason"] for entry in listed)

    problems = problems_in(lab.folder / "fc")
    holes = {
        "value": "solution : DomainOf question := sorry",
        "condition": "solution (n : Nat) : DomainOf (question (n := n)) := sorry",
        "under_a_variable": "solution : DomainOf (question (k := k)) := sorry",
        "formula": "DomainOf (question (α := α) (n := n) (hn := hn)) := sorry",
    }
    assert problems[f"{VARIANT}.formula"].private["answer"] == "n - 1"
    for name, hole in holes.items():
        assert hole in problems.pop(f"{VARIANT}.{name}").statement
    assert "def big" in problems["Erdos9002.erdos_9002.variants.borrowed"].statement
    for problem in problems.values():
        assert not any(
            word in problem.statement
            for word in ("LEAK", "answer", "category", "False", "private", "«9001»")
        )
        assert problem.statement.count("theorem") == problem.statement.count("sorry") == 1
    main = problems["Erdos9001.erdos_9001"]
    assert "theorem erdos_9001 : ∀ n, ‹‹n›› := by\n  sorry" in main.statement
    assert main.erdos == 9001
    assert main.status == "solved"
    assert main.private["truth"] is False
    assert "truth" not in problems["Erdos9001.erdos_9001.parts.ii"].private
    assert main.informal == ""
    assert main.private["source_text"] == (
        "Earlier in its file, partly on declarations that were left out:\n"
        "# LEAK: this was settled in the negative.\n\n"
        "Just above the statement:\nLEAK in a docstring."
    )
    assert (
        "not empty"
        in lab.erdos(
            "problems", "import", "formal-conjectures", CHECKOUT, "--out", "fc", status=2
        ).stderr
    )


@pytest.mark.slow
def test_on_a_built_checkout_lean_confirms_each_statement_and_an_attempt_cannot_see_the_originals(
    lab, pipeline, loop, serve, monkeypatch
):
    def misreading(*arguments, **options):
        imported = import_formal_conjectures(*arguments, **options)
        imported.problems[:] = [
            each.model_copy(update={"statement": each.statement.replace("n ≤ n * n", "n ≤ n + n")})
            for each in imported.problems
        ]
        condition = imported.comparable[f"{VARIANT}.condition"]
        imported.comparable[f"{VARIANT}.condition"] = condition.replace("10 < n", "11 < n")
        return imported

    monkeypatch.setattr("harness.tracks.lean.importers.kinds.import_formal_conjectures", misreading)
    checkout = shutil.copytree(CHECKOUT, lab.folder / "checkout")
    box = Box([Mount(checkout, "/work", writable=True)], cwd="/work")
    built = loop.run(run(pipeline.sandbox, box, ["lake", "build", "FormalConjectures"]))
    assert built.ok, built.stdout
    summary = lab.json("problems", "import", "formal-conjectures", checkout, "--out", "fc")
    assert summary["imported"] == 8, summary
    assert summary["unconfirmed"] == 0, summary
    assert "differs from the original" in summary["excluded"]["Erdos9002.erdos_9002"]
    assert "differs from the original" in summary["excluded"][f"{VARIANT}.condition"]
    with monkeypatch.context() as broken:
        broken.setattr("harness.tracks.lean.importers.confirming._OFFER", "lemma")
        only = "--only=" + str(lab.file("one.toml", 'only = ["Erdos9001.erdos_9001"]'))
        said = lab.erdos("problems", "import", "formal-conjectures", checkout, only, "--out=one")
    assert "One is Erdos9001.erdos_9001: Comparing it failed." in " ".join(said.stdout.split())
    value = problems_in(lab.folder / "fc")[f"{VARIANT}.value"].statement
    answered = value.replace(":= sorry", ":= 4").replace("  sorry", "  rfl")
    files = lab.file("value.lean", value), lab.file("answered.lean", answered)
    receipt = lab.json("check", *files, "--project", checkout, status=3)
    assert receipt["needs_review"] == ["Erdos9001.solution"]

    proof = "import Challenge\nnamespace Erdos9001\ntheorem erdos_9001.disproof : ¬ type_of% @erdos_9001 := "
    proof += "fun h => by simpa [Twice, big] using h 0"
    server = serve(
        in_order(
            call("bash", command="grep -rl LEAK /opt/source /opt/library /challenge"), write(proof)
        )
    )
    flags = [
        "--name=a",
        "--yes",
        "--no-screen",
        "--only=Erdos9001.erdos_9001",
        "--project",
        checkout,
        *server.arguments(),
    ]
    assert lab.json("run", "fc", *flags)["models"][0]["outcomes"] == {"disproved": 1}
    assert server.seen[1].last == "[Exit status 1.]"


def test_the_database_adds_status_dates_and_tags(lab):
    lab.erdos("problems", "import", "formal-conjectures", CHECKOUT, "--out", "fc")
    manifest = lab.folder / "fc/manifest.toml"
    manifest.write_text(f"# My own note.\n{manifest.read_text()}")
    text = '- number: "9001"\n  prize: "$500"\n  tags: [primes]\n'
    text += '  status: {state: "disproved (Lean)", last_update: 2026-03-04}\n'
    lab.file("db/data/problems.yaml", text)
    assert lab.json("problems", "import", "erdos-database", "db", "--out", "fc") == {"annotated": 7}
    main, part = (
        problems_in(lab.folder / "fc")[f"Erdos9001.erdos_9001{end}"] for end in ("", ".parts.ii")
    )
    assert main.solved_on == "2026-03-04"
    assert main.topics == ("primes",)
    assert main.labels["prize"] == "$500"
    assert part.status == "open"
    assert part.solved_on is None
    assert part.topics == ("primes",)
    assert manifest.read_text().startswith("# My own note.")


def test_epochs_layout_becomes_the_frontiermath_campaign(lab, serve):
    name, ids = read_selection("frontiermath-erdos")
    assert len(set(ids)) == 68
    assert len({each.partition(".")[0] for each in ids}) == 65
    statement = FALSE.read_text() + "\ntheorem foo.disproof : ¬ (type_of% @foo) := sorry\n"
    for folder, members in {"first": [*ids[:50], "Other.problem"], "second": ids[50:]}.items():
        rows = [
            {"id": each, "erdos_number": 1, "category_at_pin": "research open"} for each in members
        ]
        rows += [{"id": f"{folder}.gone", "excluded": "value-typed"}]
        lab.file(
            f"{folder}/samples.jsonl",
            "\ufeff" + "".join(f"{json.dumps(row)}\r\n" for row in rows) + "\r\n",
        )
        lab.file(f"{folder}/subsets/few.json", json.dumps({"ids": members[:2]}))
        for each in members:
            lab.file(f"{folder}/Isolated/{each}.lean", statement)

    lab.file("first/fc_commit", f"{'a' * 40}\n")
    lab.file("second/fc_commit", "b" * 40)
    assert (
        lab.json("problems", "import", "epoch", "second", "first", "--out", "all")["imported"] == 69
    )
    assert load_set(str(lab.folder / "all/subsets/few.toml")).project.endswith(
        f"/formal-conjectures@{'a' * 40}"
    )
    assert list(problems_in(lab.folder / "all/subsets/few.toml")) == [*ids[50:52], *ids[:2]]
    refused = lab.erdos(
        "problems", "import", "epoch", "first", "--only", name, "--out", "fme", status=2
    )
    assert "needs 18 statements that are not there" in refused.stderr
    part = lab.json(
        "problems", "import", "epoch", "first", "--only", name, "--allow-missing", "--out", "part"
    )
    assert list(part["excluded"]) == ids[50:]
    assert (load_set(str(lab.folder / "part")).name) == (f"part-50-of-68-of-{name}")
    lab.erdos("problems", "import", "epoch", "first", "second", "--only", name, "--out", "fme")
    assert list(problems_in(lab.folder / "fme")) == ids

    server = serve(in_order(write((FALSE.parent / "Solution.lean").read_text())))
    assert lab.run(server, lab.folder / f"fme/statements/{ids[0]}.lean").outcome == "disproved"


@pytest.mark.slow
def test_comparator_projects(lab):
    config = {
        "challenge_module": "Challenge",
        "solution_module": "Solution",
        "theorem_names": ["a", "b"],
    }
    config["permitted_axioms"] = ["propext", "given"]
    for name, more in {"plain": {}, "holed": {"definition_names": ["n"]}}.items():
        lab.file(f"{name}/config.json", json.dumps(config | more))
        lab.file(
            f"{name}/Challenge.lean",
            "axiom given : True\ntheorem a : 1 = 1 := sorry\ntheorem b : 1 = 2 := sorry\n",
        )
    summary = lab.json(
        "problems", "import", "comparator", "plain", "holed/config.json", "--out", "set"
    )
    assert list(summary["excluded"]) == ["holed.a", "holed.b"]
    assert problems_in(lab.folder / "set")["plain.a"].axioms == ("given",)
    assert lab.json("run", "set", "--name=a", "--model=baseline")["models"][0]["outcomes"] == {
        "proved": 1,
        "disproved": 1,
    }


def epoch_folder(lab, folder, ids, category="category_at_pin"):
    """Write a folder as Epoch does: the theorem is in a namespace, and its disproof follows outside of it."""
    rows = [
        {"id": each, "source": "Sources/1.lean", "erdos_number": 1, category: "research open"}
        for each in ids
    ]
    lab.file(f"{folder}/samples.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows))
    lab.file(
        f"{folder}/subsets/bloom_selection.json", json.dumps({"description": "Chosen.", "ids": ids})
    )
    for each in ids:
        namespace, _, name = each.partition(".")
        theorem = f"namespace {namespace}\n\ntheorem {name} : \n    2 + 2 = 5 := by\n  sorry\n\nend {namespace}\n"
        disproof = f"theorem {each}.disproof : ¬ (type_of% @{each}) := sorry\n"
        lab.file(f"{folder}/Isolated/{each}.lean", f"{theorem}\n{disproof}")


@pytest.mark.parametrize("folders", [["erdos", "erdos_autoformalized"], ["erdos"]])
def test_the_benchmark_is_read_from_two_folders_or_from_the_one_that_replaced_them(small, folders):
    name, ids = read_selection("frontiermath-erdos")
    epoch_folder(small, "erdos", ids[:50] if folders[1:] else ids)
    epoch_folder(small, "erdos_autoformalized", ids[50:], category="category")
    small.erdos("problems", "import", "epoch", *folders, "--only", name, "--out", "fme")
    found = problems_in(small.folder / "fme")
    assert list(found) == ids
    assert {problem.status for problem in found.values()} == {"open"}
    small.erdos("problems", "import", "epoch", *folders, "--out", "all")
    assert problems_in(small.folder / "all/subsets/bloom_selection.toml").keys() == set(ids)


def test_two_editions_of_one_statement_are_refused(small):
    name, ids = read_selection("frontiermath-erdos")
    epoch_folder(small, "later", ids)
    epoch_folder(small, "earlier", ids[50:])
    refused = small.erdos(
        "problems", "import", "epoch", "later", "earlier", "--only", name, "--out", "fme", status=2
    )
    assert f"{ids[50]} is in later/samples.jsonl already" in refused.stderr


def test_a_statement_in_epochs_form_is_settled_by_its_own_disproof(lab, serve):
    name = "Erdos508.HadwigerNelsonProblem.eq5"
    epoch_folder(lab, "erdos", [name])
    lab.erdos("problems", "import", "epoch", "erdos", "--out", "set")
    disproof = problems_in(lab.folder / "set")[name].statement.replace(":= sorry", ":= by decide")
    assert (
        lab.run(serve(in_order(write(disproof), call("submit"))), lab.folder / "set").outcome
        == "disproved"
    )


def test_a_name_that_only_looks_like_an_unusable_one_leaves_no_statement_out(tmp_path):
    research = "@[category research open]\ntheorem"
    files = {
        "Other.lean": "def Nat.secret := 1\n",
        "ErdosProblems/1.lean": "import FormalConjectures.Other\n"
        "theorem exists_p : ∃ n, n > 1 := sorry\n"
        "noncomputable def p := Classical.choose exists_p\n"
        f"{research} bound : {{p | Nat.succ p = 1}} = {{0}} := sorry\n"
        f"{research} free : p = 2 := sorry\n"
        f"{research} cast : (p : Int) = 2 := sorry\n"
        f"{research} borrowed : Nat.secret = 1 := sorry\n",
    }
    write_files(tmp_path / "FormalConjectures", files)

    imported = import_formal_conjectures(tmp_path)

    bound, borrowed = imported.problems
    assert "def p" not in bound.statement
    assert "secret" not in bound.statement
    assert "def Nat.secret" in borrowed.statement
    assert "rests on exists_p" in imported.excluded["free"]
    assert "rests on exists_p" in imported.excluded["cast"]
