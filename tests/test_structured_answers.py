"""Answers as competitions have them, and how a better grader reaches a campaign."""

import json

import pytest
from helpers import read_csv, save_csv
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted import Turn, fail

from harness.audit.bundle import Bundle
from harness.audit.campaign import audit
from harness.grading import REVISION, Grade, Key, grade
from harness.problems.writing import write_set
from harness.tracks.scinovelty.data import generate_scinovelty


def verdict(gold, answer, question="", verification=""):
    return grade(
        Key.read(verification, gold, None), question, f"The final answer is: ${answer}$"
    ).correct


@pytest.mark.parametrize("verification", ["symbolic", "numeric_exact"])
@pytest.mark.parametrize(
    ("gold", "answer"),
    [
        ("x >= 1", "x <= 1"),
        ("1", "x <= 1"),
        ("x != 3", "x = 3"),
        ("3", "x != 3"),
        ("3a^2-b^2=3", "a^2+b^2=3"),
        ("3", "a^2+b^2=3"),
        ("x = 1 or x = 2", "x = 2"),
        ("2", r"\boxed{1}, \boxed{2}"),
        ("x + 2y - z = 0", "0"),
        ("5", r"5 \pm 3"),
        ("6", r"1+2+3+\cdots"),
        ("x", "x + O(1)"),
        ("3", "x^2 = 3"),
        ("1/2", r"\frac12 \text{ thousand}"),
        ("(1, 2, 3)", "1 : 2 : 3"),
        ("(2, 1)", "2 < x < 1"),
        ("(6, 5)", "y = 6, x = 5"),
        ("(6, 5)", "(y, x) = (6, 5)"),
        ("1000, 10", "x = 10, y = 1000"),
        ("5, 1", r"\min f = 5, \max f = 1"),
        (r"\lfloor \log_2 n \rfloor + 1", r"\lceil \log_2 n \rceil"),
        (r"\lfloor n/2 \rfloor + 1", r"\lceil n/2 \rceil"),
        (r"\lfloor n^2/4 \rfloor", r"\lceil n^2/4 \rceil - 1"),
        (r"\lfloor n/2017 \rfloor + 1", r"\lceil n/2017 \rceil"),
        (r"\lfloor mn/2 \rfloor + 1", r"\lceil mn/2 \rceil"),
        (r"\lfloor x \rfloor", "x"),
        (r"\lfloor x \rfloor + 1", r"\lceil x \rceil"),
        ("f(n) = 2n", "f(x) = 2n"),
        ("1, 4", r"x^2 \in \{1, 4\}"),
        ("1, 4", r"x \not\in \{1, 4\}"),
        ("1, 4", r"x \notin \{1, 4\}"),
        ("1, 4", r"x^2 = 1 \text{ or } x^2 = 4"),
        ("1, 4", "x^2 = 1, 4"),
        ("[1, 4]", r"x^2 \in [1, 4]"),
        ("[1, 4]", r"x \not\in [1, 4]"),
        ("(3, 1)", "(x+y, x-y) = (3, 1)"),
        ("(3, 1)", "(x^2, y^2) = (3, 1)"),
        ("(3, 1)", "x^2 = 3, y^2 = 1"),
        ("f(x) = 2x", "f'(x) = 2x"),
        ("f(x) = 2x", r"f^{\prime}(x) = 2x"),
        ("f(x) = 2x", "f^{-1}(x) = 2x"),
        ("f(x) = 2x", "f(x+1) = 2x"),
        ("f(x) = x", "f(f(x)) = x"),
        ("f'(x) = 2x", "f''(x) = 2x"),
        ("y = 2x", "y' = 2x"),
        ("y = 2x", r"\frac{dy}{dx} = 2x"),
        ("y = 2", "y' = 2"),
        ("f(2) = 4", "f(3) = 4"),
        ("x = 3", "x^2 = 3"),
        ("2", r"n \equiv 2 \pmod{3}"),
        (r"n \equiv 2 \pmod{3}", r"n \equiv 2 \pmod{5}"),
        ("n^2", r"n^2, n \ge 5"),
        ("n^2", r"n^2 \text{ if } n \text{ is even}"),
        ("n^2", "n^2$ for even $n"),
        ("n^2", r"\boxed{n^2}$ for even $n"),
        (r"\lfloor n/20 \rfloor", r"\lfloor n/21 \rfloor"),
        ("x = 1, y = 2", "y = 1, x = 2"),
        ("x = 1, y = 2", "2, 1"),
        ("(1, 2)", "(2, 1)"),
        ("(1, 2)", r"\{1, 2\}"),
        ("[0, 1)", "(0, 1)"),
        (r"5 \text{ cm}", r"5 \text{ m}"),
        (r"20\%", r"0.2\%"),
        ("odd", "dod"),
        (r"\text{(B)}", r"\text{(C)}"),
        (r"\begin{pmatrix}1&2\\3&4\end{pmatrix}", r"\begin{pmatrix}1&3\\2&4\end{pmatrix}"),
    ],
)
def test_a_wrong_answer_is_never_accepted(gold, answer, verification):
    assert not verdict(gold, answer, verification=verification)


@pytest.mark.parametrize(
    ("gold", "answer"),
    [
        ("1, 2, 3", r"3, 1 \text{ and } 2"),
        (r"\{-1, 4\}", r"x = 4 \text{ or } x = -1"),
        (r"2 \pm \sqrt{3}", r"2 - \sqrt3, 2 + \sqrt3"),
        ("(1, 1/2), (3, 4)", r"(3, 4), \left(1, 0.5\right)"),
        ("a = 1, b = 2", "(a, b) = (1, 2)"),
        ("(0, 3]", r"0 < t \le 3"),
        (r"(-\infty, 1) \cup (1, \infty)", r"x \neq 1"),
        (r"x < -2 \text{ or } x \geq 5", r"[5, \infty) \cup (-\infty, -2)"),
        ("x + 2y = 4", "y = 2 - x/2"),
        ("a + b < 1", "2 > 2a + 2b"),
        (r"\begin{pmatrix}1/2&0\\0&1\end{pmatrix}", r"\begin{bmatrix}0.5&0\\0&1\end{bmatrix}"),
        ("f(x) = 2x + 2", "f(x) = 2(x + 1)"),
        ("Yes", r"\text{yes}"),
        ("C", r"\textbf{(C)}"),
        (r"35\%", "0.35"),
        (r"150 \text{ cm}", r"1.5 \text{ m}"),
        (r"90^\circ", r"\frac{\pi}{2}"),
        ("11", r"x\approx11"),
        ("32349", r"32,\! 349"),
    ],
)
def test_structures_are_compared_by_meaning(gold, answer):
    assert verdict(gold, answer) is True


@pytest.mark.parametrize(
    ("gold", "answer", "question"),
    [
        (r"\lceil n/2 \rceil", r"\lfloor (n+1)/2 \rfloor", ""),
        (r"\lfloor (2n-1)/5 \rfloor", r"\lceil 2n/5 \rceil - 1", ""),
        (r"\lfloor \log_3 n \rfloor + 1", r"\lfloor \log_3 (3n) \rfloor", ""),
        ("n(n+1)/2", r"\sum_{k=1}^n k", ""),
        ("f(n) = 3n + 1", "f(x) = 1 + 3x", ""),
        ("(6, 5)", "y = 5, x = 6", ""),
        ("1, 4", r"x \in \{4, 1\}", ""),
        ("(3, 1)", "(x+y, x-y) = (3, 1)", "Find $(x+y, x-y)$."),
        ("f'(x) = 2x + 2", "f'(x) = 2(x + 1)", ""),
        ("(6, 5)", "p = 5, q = 6", "Find the pair $(q, p)$."),
        ("1000, 10", "x = 1000, y = 10", ""),
        (r"\frac{7}{2}", r"3\frac{1}{2} \text{ or } \frac{7}{2}", ""),
        ("3, 2", "x_1 = 2, x_2 = 3", ""),
        (
            "9, 6",
            r"6 \text{ or } 9",
            "$D$ and $E$ lie on $AB$ and $AC$ respectively. Find all possible lengths.",
        ),
        ("(1, 2), (3, 4)", r"\begin{aligned} &(3, 4) \\ &(1, 2) \end{aligned}", ""),
    ],
)
def test_whole_numbers_and_names_are_understood(gold, answer, question):
    assert verdict(gold, answer, question) is True


@pytest.mark.parametrize(
    ("gold", "answer", "question"),
    [
        ("(1, 2), (2, 1)", r"(1, 2) \text{ and its permutations}", ""),
        ("(1, 2), (1, -2), (-1, 2), (-1, -2)", r"(\pm 1, \pm 2)", ""),
        ("(1, 2)", "1 < x < 2", "Find the point where the lines meet."),
        ("3", "y = 3", "Find $x$."),
    ],
)
def test_what_is_only_partly_understood_is_undecided(gold, answer, question):
    assert verdict(gold, answer, question) is None


@pytest.mark.parametrize(
    "response", ["So $KM^2 = 8$, which gives $b = 4$.", r"$\boxed{8}$ is wrong. The answer is 4."]
)
def test_a_value_on_the_way_to_the_answer_is_not_the_answer(response):
    assert not grade(Key.read("", "8", None), "", response).correct


def test_the_question_says_what_may_be_left_out():
    assert verdict(
        "2", r"N \equiv 2 \pmod{7}", "Find the remainder when $N$ is divided by 7.", "numeric_exact"
    )
    assert verdict("n^2", r"n^2, n \ge 5", r"For $n \ge 5$, count the tilings.")
    assert verdict("n^2", r"\boxed{n^2}$ for $n \ge 1", "Count the tilings.")
    assert verdict("n^2", r"n^2 \text{ for all } n", "Count the tilings.")
    assert (
        verdict("1 + x", "1 + x + O(x^2)", "Give the Taylor series of $e^x$ up to order 1.") is True
    )
    assert [verdict("7", "a + b = 7", question) for question in ("Find $a + b$.", "Find $a$.")] == [
        True,
        None,
    ]
    assert [
        verdict("1, 2", "2, 1", question) for question in ("", "List them in increasing order.")
    ] == [True, False]
    assert not grade(
        Key("numeric_exact", "2"), "", "(1) Expand it.\n(2) Now collect the terms"
    ).correct


SHAPES = [
    "{}, {}, {}",
    "({}, {}, {})",
    r"\{{{}, {}, {}\}}",
    "x = {}, y = {}, z = {}",
    r"[{}, {}) \cup ({}, \infty)",
]
SHAPES += [r"\begin{{pmatrix}} {} \\ {} \\ {} \end{{pmatrix}}", "({})x + ({})y = {}"]


@settings(max_examples=60)
@given(
    st.sampled_from(SHAPES), st.sets(st.integers(1, 400), min_size=3, max_size=3), st.integers(0, 2)
)
def test_equal_structures_pass_and_perturbed_ones_never_do(shape, numbers, place):
    def written(values):
        return shape.format(*(rf"\frac{{{3 * value}}}{{3}}" for value in values))

    gold = shape.format(*sorted(numbers))
    values = sorted(numbers)
    assert verdict(gold, written(values)) is True
    values[place] += 1
    assert not verdict(gold, written(values))


def test_a_file_needs_no_verification_and_may_have_tuples(lab):
    rows = [
        {"id": n, "response": r"\boxed{(3, 2)}", "gold_answer": gold}
        for n, gold in enumerate(["(3,2)", "2"])
    ]
    assert "1 correct" in lab.erdos("grade", save_csv(lab.folder / "r.csv", rows)).stdout


@pytest.fixture
def one_of_each(lab):
    write_set(generate_scinovelty(0, 1, None), lab.folder / "set")
    return lab.folder / "set"


def test_a_judge_settles_only_the_unclear_replies_to_nonsense(lab, serve, one_of_each):
    lab.run(serve(lambda _: Turn("Something is off about this.")), one_of_each)
    judge = serve(lambda _: Turn('{"declines": true}'))
    model = lab.json("judge", "test", "--yes", *judge.arguments("openai"))["models"][0]
    assert judge.requests == 1
    assert model["solved"] == 1
    assert model["track"]["model_labelled"] == 1
    lab.erdos("report", "test", "--format=csv", "--out=rows.csv")
    (solve,) = (row for row in read_csv(lab.folder / "rows.csv") if row["outcome"] == "correct")
    assert solve["judged_by"] == "model"
    assert solve["verified"] == "False"
    assert lab.json("audit", "test", "--recheck")["ok"]
    lab.erdos("export", "test", "--format=responses", "--out=r.jsonl")
    assert "0 correct, 3 wrong, 1 undecided" in lab.erdos("grade", "r.jsonl").stdout


@pytest.mark.parametrize(("revision", "status"), [(1, 0), (REVISION, 1)])
def test_an_earlier_graders_marks_stand_until_a_correction(
    lab, serve, one_of_each, monkeypatch, revision, status
):
    with monkeypatch.context() as lenient:
        lenient.setattr("harness.tracks.question_episode.REVISION", revision)
        lenient.setattr("harness.tracks.question_episode.grade", lambda *_: Grade(True))
        lab.run(serve(lambda _: Turn("The final answer is: -1")), one_of_each)
    said = json.dumps(lab.json("audit", "test", "--recheck", status=status))
    assert ("erdos correct regrade test" in said) == (status == 0)
    assert lab.report()["models"][0]["solved"] == 4
    lab.erdos("correct", "regrade", "test", "--reason=The grader is newer.")
    report = lab.report()
    assert report["models"][0]["solved"] == 0
    assert report["before_corrections"][0]["solved"] == 4
    assert "regraded" in lab.erdos("report", "test").stdout
    assert lab.json("audit", "test", "--recheck")["ok"]
    lab.erdos("export", "test", "--out=test.zip")
    assert audit(Bundle(lab.folder / "test.zip")).faults == []


def test_a_campaign_that_an_earlier_grader_began_resumes_as_a_score(
    lab, serve, one_of_each, monkeypatch
):
    server = serve(lambda _: fail(401))
    with monkeypatch.context() as earlier:
        earlier.setattr("harness.tracks.question_episode.REVISION", 1)
        lab.run(server, one_of_each)
    server.script = lambda _: Turn("The final answer is: -1")
    report = lab.json("resume", "test")
    assert report["fingerprint"] == {"grader": 1}
    assert report["is_score"] is True
