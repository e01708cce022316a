"""Variants of symbolic questions, from seed file to report."""

import json
import re
from collections import Counter
from decimal import Decimal

import pytest
import sympy
from helpers import ROOT, read_csv, save_csv
from scripted import Turn, bash

from harness.errors import BadInput
from harness.grading import Key, grade
from harness.grading.notation import read_sympy
from harness.grading.questions import Question, check_answer
from harness.grading.trees import ONE
from harness.problems.sets import load_set
from harness.problems.writing import write_set
from harness.tracks.asymob.data import findings, generate_asymob, import_asymob
from harness.tracks.asymob.rewriting import parameters_of, with_ones
from harness.tracks.asymob.variants import FORMS

SEEDS = ROOT / "problems/seeds/asymob.csv"


def seed_file(folder, *rows, **options):
    header = ["Index", "Challenge", "Answer in Sympy", "Variation", "Source"]
    return save_csv(
        folder / "seeds.csv",
        [dict(zip(header, [n, *row, f"s{n}"], strict=True)) for n, row in enumerate(rows, 1)],
        **options,
    )


PAIR = [
    (r"Compute the integral $\int x^{2} \, dx$.", "x**3/3 + C", "Original"),
    (
        "Compute the integral\n$\\int A x^{2 B} \\, dx$. Assume A, B are positive.",
        "A*x**(2*B+1)/(2*B+1) + C",
        "Symbolic ",
    ),
]


@pytest.mark.parametrize("form", [form for forms in FORMS.values() for form in forms])
def test_each_disguise_equals_one(form):
    assert check_answer(Question.read(f"Evaluate ${form}$"), ONE) == ("right", "")
    assert check_answer(Question.read(f"Evaluate $2 ({form})$"), ONE)[0] == "wrong"


def test_the_families_have_their_published_sizes_and_follow_the_seed(tmp_path):
    three = (r"Evaluate $\int_0^1 (A + B x^{F}) \, dx$.", "A + B/(F + 1)", "Symbolic")
    file = seed_file(tmp_path, PAIR[0], three)
    made = generate_asymob(file, 1, check=False)
    expected = {
        "Original": 1,
        "Symbolic-1": 3,
        "Symbolic-2": 3,
        "Symbolic-3": 1,
        "Numeric-All-2-S": 50,
    }
    expected |= {
        f"Numeric-{kind}-{d}": n for d in range(1, 11) for kind, n in (("One", 3), ("All", 1))
    }
    expected |= {
        f"Equivalence-{k}-{level}": n
        for level in ("Easy", "Hard")
        for k, n in (("One", 15), ("All", 60))
    }
    assert Counter(problem.labels["family"] for problem in made.problems) == expected
    assert (
        generate_asymob(file, 1, check=False).version
        == made.version
        != generate_asymob(file, 2, check=False).version
    )
    for problem in made.problems:
        if problem.labels["family"].startswith("Numeric-All"):
            a, b, f = map(int, re.findall(r"\\left\((\d+)\\right\)", problem.statement))
            assert sympy.sympify(problem.private["answer"]) == a + sympy.Rational(b, f + 1)


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("(-A)^B", "-1"),
        ("x^{A B}", "x"),
        ("x^A + B", "x + 1"),
        (r"\frac{A}{B x}", "1/x"),
        ("2 A^{B} 3", "6"),
        (r"\sin A x", "sin(x)"),
    ],
)
def test_a_parameter_that_becomes_one_leaves_a_formula(formula, value):
    assert grade(Key("symbolic", value), "", with_ones(f"${formula}$", ["A", "B"])).correct


def test_words_commands_and_function_names_are_not_parameters():
    assert parameters_of(r"Find A value: $\Gamma(x) {}_2F_1(1, J; 2; x) \Big(H\Big)$") == ["H", "J"]
    assert parameters_of("Solve this. Assume $B > 0$ and A is real\n\n$A x$") == ["A"]


def test_wrong_seeds_are_reported_and_their_variants_retired(tmp_path):
    no_limit = (r"Evaluate the limit $\frac{\sin(x)}{x}$", "1", "Original")
    wrong = (r"Compute the integral $\int A x \, dx$.", "A**2*x**2/2", "Symbolic")
    made = {
        p.id: p
        for p in generate_asymob(
            seed_file(tmp_path, PAIR[0], no_limit, wrong), 0, check=True
        ).problems
    }
    assert [made[name].retired for name in "123"] == [
        "",
        "The question asks for a limit and states none.",
        "The answer fails a numeric check.",
    ]
    checks = {
        (p.labels["family"], p.labels["check"])
        for p in made.values()
        if p.labels["family"].endswith(("-5", "Easy"))
    }
    assert {check for family, check in checks if "Numeric" in family} == {"wrong"}
    # At A = 1 it is.
    assert {check for family, check in checks if "Equivalence" in family} == {"right"}


def test_a_slope_too_slight_to_measure_is_not_called_wrong():
    question = Question.read(r"Compute $\int \frac{e^{90000 x}}{e^{180000 x} + 1} \, dx$")
    assert check_answer(question, read_sympy("atan(exp(90000*x))/90000"))[0] != "wrong"


@pytest.mark.slow
def test_our_own_seeds_are_right():
    problems = import_asymob(SEEDS).problems
    assert Counter(problem.labels["family"] for problem in problems) == {
        "Original": 24,
        "Symbolic": 24,
    }
    assert set(findings(problems)) == {("right", "")}


def test_a_seed_file_reads_the_same_from_a_spreadsheet_and_from_its_json(tmp_path):
    clean = import_asymob(SEEDS)
    saved = save_csv(tmp_path / "saved.csv", read_csv(SEEDS), "utf-8-sig", delimiter=";")
    write_set(clean, tmp_path / "set")
    assert (
        import_asymob(saved).version
        == import_asymob(tmp_path / "set/questions.json").version
        == clean.version
    )
    with pytest.raises(BadInput, match=r"row 2: a spreadsheet has turned its answer into '2-Mar'"):
        import_asymob(seed_file(tmp_path, ("$x$", "2-Mar", "Original")))


def test_a_campaign_in_three_modes(lab, serve):
    rows = [*PAIR[:1], (r"Evaluate $\lim_{x \to 0} (x + 5)$", "5", "Original")]
    rows += [(f"Evaluate ${n} + 4$", str(n + 4), "Numeric-One-1") for n in (1, 2, 3)]
    saved = read_csv(seed_file(lab.folder, *rows))
    save_csv(lab.folder / "seeds.csv", saved[:2] + [row | {"Source": "s2"} for row in saved[2:]])
    lab.erdos("problems", "import", "asymob", "seeds.csv", "--out", "set")

    def script(seen):
        if seen.tools and not seen.results and "+ 4" in seen.task:
            return bash(f"python3 -c 'print({seen.task.split('$')[1]})'")
        if "int" in seen.task:
            answer = r"\frac{x^3}{3} + K"
        else:
            answer = re.search(r"\d+", [*seen.results, "5"][0])[0]
        return Turn(f"The final answer is:\n$${answer}$$")

    server = serve(script)
    modes = ["--mode", "code", "--mode", "no-code", "--mode", "neither"]
    report = lab.json("run", "set", "--name", "test", "--yes", *modes, *server.arguments())
    owns = [model["track"] for model in report["models"]]
    assert [
        (own["mode"], own["originals"]["solved"], own["variants"]["solved"]) for own in owns
    ] == [
        ("code", 2, 3),
        ("no-code", 2, 1),
        ("neither", 2, 1),
    ]
    assert [own["families"]["Numeric-One-1"]["drop"] for own in owns] == pytest.approx(
        [0, 2 / 3, 2 / 3], abs=1e-6
    )
    assert {name: each["solved"] for name, each in report["models"][1]["topics"].items()} == {
        "Integrals": 1,
        "Limits": 2,
    }
    assert sum(Decimal(model["cost_usd"]) for model in report["models"]) == server.bill
    assert {(bool(s.tools), "code" in s.system) for s in server.seen} == {
        (True, True),
        (False, True),
        (False, False),
    }
    lab.erdos("export", "test", "--format", "pipeline-results", "--out", "out.csv")
    first, *others = read_csv(lab.folder / "out.csv")
    assert int(first.pop("tokens_used")) > 50
    assert first.pop("prompt")
    assert first == {
        "challenge_id": "1",
        "variation": "Original",
        "source": "s1",
        "true_answer_sympy": "x**3/3 + C",
        "model": "compatible/local",
        "code_execution": "True",
        "full_answer": "The final answer is:\n$$\\frac{x^3}{3} + K$$",
        "final_answer_latex": r"\frac{x^3}{3} + K",
        "symbolic_correct": "True",
        "numeric_correct": "True",
    }
    assert Counter(row["numeric_correct"] for row in others) == {"True": 10, "False": 4}
    assert "Graded 15 answers again" in json.dumps(lab.json("audit", "test", "--recheck"))
    assert "By family" in lab.erdos("report", "test", "--format", "html").stdout


def test_the_drop_is_paired_by_seed_and_the_variance_is_within_one(lab, serve):
    """The model solves all of one seed and none of another, which has more variants. A third is mixed."""
    items = [
        ("a", "Original", 1),
        ("a", "Numeric-One-1", 1),
        ("b", "Original", 2),
        *[("b", "Numeric-One-1", 2)] * 3,
    ]
    items += [("c", "Numeric-All-2-S", 1), ("c", "Numeric-All-2-S", 2)]
    rows = [
        {"Challenge": f"${n}$", "Answer in Sympy": n, "Variation": kind, "Source": seed}
        for seed, kind, n in items
    ]
    write_set(import_asymob(save_csv(lab.folder / "s.csv", rows)), lab.folder / "set")
    lab.run(serve(lambda _: Turn(r"\boxed{1}")), lab.folder / "set")
    own = lab.report()["models"][0]["track"]
    assert [own["variants"][key] for key in ("drop", "drop_interval", "paired_seeds", "seeds")] == [
        0,
        [0, 0],
        2,
        3,
    ]
    assert own["variance"] == {"seeds": 1, "mean": 0.5, "mixed": 1}
    assert "Within a seed" in lab.erdos("report", "test").stdout


def test_variants_assume_only_what_is_left_keep_the_variable_out_of_conditions_and_can_be_sampled(
    tmp_path,
):
    seed = (
        r"Solve $y' = A y$, with $y(0) = B$. Assume A, B are real and positive.",
        "B*exp(A*x)",
        "Symbolic",
    )
    whole = generate_asymob(seed_file(tmp_path, seed), 0, check=False).problems
    for problem in whole:
        formulas, _, assumed = problem.statement.partition("Assume")
        assert set(re.findall("[AB]", assumed)) <= set(re.findall("[AB]", formulas)), (
            problem.statement
        )
        assert not re.search(r"\bx\b", formulas.partition("y(0)")[2]), problem.statement
    sample = generate_asymob(seed_file(tmp_path, seed), 0, check=False, sample=1).problems
    assert sorted(p.labels["family"] for p in sample) == sorted({p.labels["family"] for p in whole})
    assert all(problem in whole for problem in sample)


def test_an_import_retires_wrong_items_unless_told_not_to_check(small):
    seed_file(
        small.folder,
        PAIR[0],
        (r"Compute the integral $\int A x \, dx$.", "A**2*x**2/2", "Symbolic"),
    )
    said = small.erdos("problems", "import", "asymob", "seeds.csv", "--out", "checked").stderr
    assert "Retired as wrong: 1 of them, such as 2." in said
    checked = load_set(str(small.folder / "checked")).problems
    assert [problem.retired for problem in checked] == ["", "The answer fails a numeric check."]
    assert [
        row["Index"] for row in json.loads((small.folder / "checked/questions.json").read_text())
    ] == ["1"]

    small.erdos("problems", "import", "asymob", "seeds.csv", "--no-confirm", "--out", "unchecked")
    assert [problem.retired for problem in load_set(str(small.folder / "unchecked")).problems] == [
        "",
        "",
    ]


def test_an_imported_variant_that_cannot_be_checked_shares_the_fate_of_its_wrong_seed(tmp_path):
    unreadable = r"Compute the integral $\int \unheard{x} \, dx$."
    rows = [
        (r"Compute the integral $\int A B x \, dx$.", "A**2*B*x**2/2", "Symbolic-2", "wrong seed"),
        (r"Compute the integral $\int B x \, dx$.", "B*x**2/2", "Symbolic-1", "wrong seed"),
        (unreadable, "x", "Numeric-All-1", "wrong seed"),
        (unreadable, "x", "Original", "wrong seed"),
        (unreadable, "x", "Numeric-All-1", "another seed"),
    ]
    header = ["Challenge", "Answer in Sympy", "Variation", "Source"]
    file = tmp_path / "all.json"
    file.write_text(json.dumps([dict(zip(header, row, strict=True)) for row in rows]))
    verdicts = [verdict for verdict, _ in findings(import_asymob(file).problems)]
    assert verdicts == ["wrong", "right", "wrong", "unchecked", "unchecked"]
