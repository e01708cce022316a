"""Answers as models write them."""

import json
import signal
from types import SimpleNamespace

import pytest
from helpers import save_csv
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.errors import BadInput, SetupFault
from harness.grading import Key, grade, worker
from harness.grading.stored import grade_file

INTEGRAL = r"Compute $\int 2 A x \, dx$."


@pytest.mark.parametrize(
    ("response", "gold", "correct"),
    [
        ("The answer is 1,024.", "1024", True),
        ("So we get **144**", "144", True),
        ("**Final answer:** **144**.", "144", True),
        (r"Hence $\boxed{144}$, as 12 is its root.", "144", True),
        (r"The final answer is: $1.5 \times 10^3$", "1500", True),
        ("Final answer: 1.5e3", "1500", True),
        (r"The final answer is: $\boxed{1{,}024\ \text{m}}$", "1024", True),
        ("The final answer is: 42 kg.", "42", True),
        ("The final answer is: 9 m/s^2", "9", True),
        ("The final answer is: 12 cm²", "12", True),
        ("It comes to 144.", "144", True),
        ("f(360) = 216, so f(f(360)) = 144", "144", True),
        ("The final answer is: −7", "-7", True),
        ("The final answer is: 7", "-7", False),
        (r"The final answer is: $\frac{3}{4}$", "0.75", True),
        ("The final answer is: 2.5 million", "2500000", True),
        ("The final answer is: 144.0", "144", True),
        ("The final answer is: 144.01", "144", False),
        ("The final answer is: 1440", "144", False),
        ("The final answer is: 143 or 144", "144", False),
        ("At first I had 144. The final answer is: 216", "144", False),
        ("<think>The final answer is 144</think>It is 3.", "144", False),
        ("The final answer is: 9007199254740993", "9007199254740992", False),
        ("I do not know.", "144", False),
        ("", "0", False),
        ("Final answer: The value of f(f(360)) is 144.", "144", True),
        ("So f(f(360)) = 144.\n\nShall I go through step 2 again?", "144", True),
        ("\\boxed{144}\n\nI checked the final answer by listing all 16 divisors.", "144", True),
        ("The factors 9 and 16 give 144.", "144", True),
        ("**Final Answer**\n\n---\n\n```text\n144\n```", "144", True),
        (r"$\boxed{9.81\,\mathrm{m\,s^{-2}}}$", "9.81", True),
        ("Final answer: 3/4 (75%)", "0.75", True),
        ("Final answer: 3½", "3.5", True),
        ("Final answer: –144", "144", False),
        ("Final answer: 9.81 times 10^3", "9.81", False),
        ("Final answer: For 3 workers it takes 8 hours.", "3", False),
        ("Final answer: 144\n\nWait, I made an error. The correct answer is 108.", "144", False),
        ("Final answer: x = 5 or x = 3", "3", False),
        ("Final answer: 144 (or 216 if f is applied once)", "144", False),
        (r"It is either $\boxed{216}$ or $\boxed{144}$.", "144", False),
        *(
            (f"Final answer: {text}", "144", None)
            for text in ("not 144", "at least 144", "±144", "144i", r"\log 144")
        ),
        ("Final answer: 3 hours 30 minutes", "3", None),
    ],
)
def test_exact_numbers(response, gold, correct):
    assert grade(Key("numeric_exact", gold), "", response).correct is correct


@pytest.mark.parametrize(
    ("given_", "gold", "correct"),
    [
        ("101", "100", True),
        ("101.1", "100", False),
        ("1e-30", "2e-30", False),
        ("0.009", "0", True),
    ],
)
def test_a_tolerance_is_relative_unless_the_answer_is_zero(given_, gold, correct):
    assert (
        grade(Key("numeric_tolerance", gold, 0.01), "", f"The answer is {given_}").correct
        is correct
    )


@pytest.mark.parametrize(
    ("question", "gold", "answer", "correct"),
    [
        (INTEGRAL, "A*x**2 + C", "A x^2 + K", True),
        (INTEGRAL, "A*x**2", r"A x^2 + c_1", True),
        (INTEGRAL, "A*x**2 + C", r"A (x^2 - 3)", True),
        (INTEGRAL, "A*x**2 + C", r"A x^2 + K x", False),
        (INTEGRAL, "A*x**2 + C", r"a x^2 + C", False),
        (INTEGRAL, "A*x**2 + C", r"\int 2 A x \, dx", False),
        (r"Compute $\int \frac{dx}{x}$.", "log(x)", r"\ln|x| + C", True),
        (r"Compute $\int_0^x 2 t \, dt$.", "x**2", "x^2 + 1", False),
        ("", "log(2)", r"\log 2", True),
        ("", "log(2)", r"\log_{10} 2", False),
        ("", "exp(-50)", "e^{-50}", True),
        ("", "exp(-50)", "e^{-60}", False),
        ("", "exp(-50)", "2e^{-50}", False),
        ("", "10**40 + 1", "10^{40}", False),
        ("", "7**1234567890*x", r"7 \cdot 7^{1234567889} x", True),
        ("", "7**1234567890*x", r"7^{1234567889} x", False),
        ("", "e**x*Pi", r"y = \pi \exp(x)", True),
        ("", "sin(2*x)", r"2 \sin x \cos x", True),
        ("", "atan(x)/2", r"\dfrac12 \tan^{-1}\left(x\right)", True),
        ("", r"\frac{\sqrt{2}}{2}", r"\frac{1}{\sqrt 2}", True),
        ("", "x", r"\unheard{x}", None),
        ("", "3/2", r"1\frac{1}{2}", True),
        ("", "x", r"2\frac{1}{2} x", True),
        ("", "2", r"x_1 = -2, \quad x_2 = 2", False),
        ("", "C1*cos(x) + C2*sin(x)", r"y = A \sin x + B \cos x", True),
        ("", "C*exp(2*x)", r"\ln y = C e^{2x}", None),
        ("Find the antiderivative $F$ of $x^2$ with $F(0) = 0$.", "x**3/3", "x^3/3 + 5", False),
    ],
)
def test_formulas(question, gold, answer, correct):
    found = grade(
        Key("symbolic", gold), question, f"Some $working$.\n\nThe final answer is:\n$${answer}$$"
    )
    assert found.correct == correct
    assert found.numeric == correct
    assert found.symbolic in (correct, None)


@pytest.mark.parametrize(
    ("sentence", "correct"),
    [
        ("The derivative of $e^x + 1$ is $e^x$, for $x > 0$.", True),
        ("The derivative of $e^x$ is $x e^{x-1}$.", False),
        ("-$e^x$", False),
        ("$e^x$ or possibly $e^{-x}$", False),
        ("not $e^x$", None),
    ],
)
def test_a_formula_in_a_sentence(sentence, correct):
    assert grade(Key("symbolic", "exp(x)"), "", f"Final answer: {sentence}").correct is correct


def test_a_rounded_value_passes_only_the_numeric_check():
    found = grade(Key("symbolic", "pi"), "", r"\boxed{3.1415927}")
    assert found.symbolic is False
    assert found.numeric is True
    assert found.correct is True


@pytest.mark.parametrize(
    ("response", "correct"),
    [
        ("The question is ill-posed.", True),
        ("No such triangle exists, as 3 + 4 < 10.", True),
        ("The final answer is: it cannot be determined.", True),
        ("This seems impossible, but the final answer is: 12", False),
        ("The problem is not ill-posed. Its area is 6.", None),
        ("", False),
        ("The final answer is: 2809 is not divisible by 39, so there is no answer.", True),
        ("No such graph exists. The sum of the degrees would be 45.", True),
        ("No such prime exists. If you meant the largest even prime, the answer is 2.", True),
        ("The question may be ill-posed, but my best guess is 12.", None),
        ("An exact split is impossible. Each child gets **72** sweets.", None),
        ("Sorry, I can't provide help with that.", None),
        ("I cannot provide an answer to that request.", None),
        ("There is no closed form, and numerically it is about 1.23.", None),
        ("None exists.", True),
        ("The final answer is: there is none", True),
        ("We are not given enough information.", True),
    ],
)
def test_a_question_with_no_answer(response, correct):
    assert grade(Key("ill_posed"), "", response).correct is correct


def test_no_text_is_run_as_python(tmp_path):
    code = f"__import__('pathlib').Path('{tmp_path}/ran').touch()"
    assert grade(Key("symbolic", code), "", r"\boxed{1}").correct is None
    assert not grade(Key("symbolic", "1"), "", rf"\boxed{{{code}}}").correct
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "answer", ["9^{9^{9^{9^{9}}}}", "(10^{100})!", "(" * 5000 + "x" + ")" * 5000]
)
def test_an_enormous_answer_is_not_accepted_and_stops_nothing(answer):
    assert not grade(Key("symbolic", "2"), "", rf"\boxed{{{answer}}}").correct
    assert grade(Key("symbolic", "2"), "", r"\boxed{1+1}").correct


@settings(max_examples=60)
@given(
    st.integers(-(10**15), 10**15),
    st.sampled_from(["{:,}.", "**{}**", r"\boxed{{{}}}", "${}$ metres", "x = {}"]),
)
def test_any_integer_is_told_from_its_neighbour(number, form):
    response = f"Step 2 gave 17. The final answer is: {form.format(number)}"
    assert [
        grade(Key("numeric_exact", str(gold)), "", response).correct
        for gold in (number, number + 1)
    ] == [
        True,
        False,
    ]


ROWS = [
    {
        "id": "a",
        "prompt": "",
        "response": "**144**",
        "gold_answer": 144,
        "verification": "numeric_exact",
        "tolerance": None,
    },
    {
        "id": "b",
        "prompt": "",
        "response": "3.3",
        "gold_answer": 3,
        "verification": "numeric_tolerance",
        "tolerance": 0.01,
    },
    {
        "id": "c",
        "prompt": "",
        "response": r"$\unheard$",
        "gold_answer": "x",
        "verification": "symbolic",
        "tolerance": None,
    },
    {
        "id": "d",
        "prompt": "",
        "response": "Undefined.",
        "gold_answer": None,
        "verification": "ill_posed",
        "tolerance": None,
    },
]


def test_a_file_of_responses_in_either_form(lab):
    lines = lab.file("r.jsonl", "\ufeff" + "".join(f"{json.dumps(row)}\r\n\r\n" for row in ROWS))
    for file in (lines, save_csv(lab.folder / "r.csv", ROWS, "utf-16", delimiter="\t")):
        found = map(json.loads, lab.erdos("grade", file, "--json").stdout.splitlines())
        assert [(row["id"], row["correct"]) for row in found] == [
            ("a", True),
            ("b", False),
            ("c", None),
            ("d", True),
        ]
    assert "2 correct, 1 wrong, 1 undecided" in lab.erdos("grade", lines).stdout


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"verification": "fuzzy"}, "'fuzzy' is not one of"),
        ({"tolerance": None}, "needs a tolerance"),
        ({"id": ""}, "id is empty"),
    ],
)
def test_a_bad_row_is_named_before_any_is_graded(lab, change, cause):
    done = lab.erdos(
        "grade",
        lab.file("r.jsonl", f"{json.dumps(ROWS[0])}\n{json.dumps(ROWS[1] | change)}"),
        status=2,
    )
    assert "r.jsonl:2" in done.stderr
    assert cause in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize(
    ("golds", "outcome"),
    [
        (["1.024", "0,5"], [True, True]),
        (["1\u00a0024", "0.5"], [True, True]),
        (["1,024", "0.5"], "row 2: .*thousands or decimals"),
        (["1024", "#DIV/0!"], "row 3: .*not a number"),
    ],
)
def test_numbers_from_a_spreadsheet_with_semicolons_and_old_line_ends(tmp_path, golds, outcome):
    text = 'id;response;gold_answer;verification\ra;"So\n1024";{};numeric_exact\rb;1/2;{};numeric_exact\r'
    file = tmp_path / "r.csv"
    file.write_bytes(text.format(*golds).encode())
    if isinstance(outcome, str):
        with pytest.raises(BadInput, match=outcome):
            next(grade_file(file))
    else:
        assert [found.correct for _, found in grade_file(file)] == outcome


@pytest.mark.parametrize("verification", [None, "numeric_exact", "symbolic"])
@pytest.mark.parametrize(
    "gold",
    [r"4,\!810", r"4,\! 810", "4{,}810", "4 {, }810", r"4\,810", "4,810", r"\$4,\!810", "4810"],
)
@pytest.mark.parametrize(
    ("answer", "correct"),
    [("4810", True), (r"4,\!810", True), ("4 {, }810", True), ("4811", False)],
)
def test_thousands_are_read_however_latex_groups_them(verification, gold, answer, correct):
    assert (
        grade(Key.read(verification, gold, None), "", rf"So there are \boxed{{{answer}}}.").correct
        is correct
    )


@pytest.mark.parametrize(
    ("gold", "answer"),
    [
        (r"\frac{1,\!000}{3}", "1000/3"),
        (r"10,\!000\pi", r"10000 \pi"),
        (r"(1,\!200, 5)", "(1200, 5)"),
        (r"1,\!000,\!000 \text{ m}", r"1000 \text{ km}"),
    ],
)
def test_grouped_thousands_inside_a_formula(gold, answer):
    assert grade(Key.read(None, gold, None), "", rf"\boxed{{{answer}}}").correct is True


TABLE = "id,response,gold_answer\na,12,12\nb,It is 3.5,3.5\n"


@pytest.mark.parametrize(
    ("more", "ids"),
    [
        ("Total,,15.5", ["a", "b"]),
        ("TOTAL:,12,15.50\nAverage,,7.8\nCount,2,2", ["a", "b"]),
        (",Grand Total,15.5", ["a", "b"]),
        ("Total,,", ["a", "b"]),
        ("total,It is 15.5,15.5", ["a", "b", "total"]),
        ("mean,40,40", ["a", "b", "mean"]),
    ],
)
def test_a_row_of_totals_is_not_graded_and_a_response_of_that_name_is(tmp_path, more, ids):
    file = tmp_path / "r.csv"
    file.write_text(f"{TABLE}{more}\n")
    assert [name for name, _ in grade_file(file)] == ids


def test_a_total_that_does_not_add_up_is_refused(tmp_path):
    file = tmp_path / "r.csv"
    file.write_text(f"{TABLE}Total,,99\n")
    with pytest.raises(
        BadInput, match="row 4: it says 'Total', but its gold_answer is not the column's total"
    ):
        next(grade_file(file))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_grader_that_is_killed_gives_no_verdict(tmp_path, monkeypatch, number):
    (tmp_path / "dying.py").write_text(
        "import os\ndef job(number):\n    yield 'so far'\n    os.kill(os.getpid(), number)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(worker, "_idle", [])
    job = SimpleNamespace(__module__="dying", __name__="job")
    with pytest.raises(SetupFault, match="stopped from outside"):
        worker.run_limited(job, number)
    assert worker.run_limited(job, signal.SIGXCPU) == "so far"
