"""Where a number ends and a formula begins, and what else stands around a final answer."""

import pytest

from harness.errors import BadInput
from harness.grading import Key, grade
from harness.inputs.table_numbers import decimal_mark_of, plain_number
from harness.tracks.idm.data import import_idm

FINAL = "The final answer is: "


def is_correct(gold, response, question=""):
    return grade(Key.read("", gold, None), question, response).correct


@pytest.mark.parametrize(
    ("gold", "answers"),
    [
        ("1", [r"\boxed{n+1}", "$e + 1$"]),
        ("-1", ["$e - 1$"]),
        ("2", [r"\boxed{x+2}", "ln 2", "log(2)", "sin(2)", "∛2"]),
        ("2", [r"\boxed{2a}", r"\boxed{2\theta}", r"$2\tan x$", r"$2\,i$", "$2 e$", "2θ"]),
        ("5", ["\u20115"]),
    ],
)
def test_a_number_is_not_cut_out_of_a_formula(gold, answers):
    assert [each for each in answers if is_correct(gold, FINAL + each)] == []


@pytest.mark.parametrize(
    ("gold", "response"),
    [
        ("42", "$\\boxed{42}$\n\nThe final result is an integer, as expected."),
        ("42", "The final result is computed as follows.\n6*7 = 42\nAnswer: 42"),
        ("42", "**Final Answer:**\n\n- 42 ways"),
        ("x**2", "The final answer is:\n- $x^2$"),
        ("-5", FINAL + "- 5"),
        ("-5", FINAL + "x = -5"),
        ("5", FINAL + "5m"),
        ("5", FINAL + "5 i.e. five"),
        (0.00002, FINAL + "2e-5"),
        (r"2\theta", FINAL + "2θ"),
        (r"\lambda^2", FINAL + "λ^2"),
        ("sin(x)*exp(x)", FINAL + r"$\sin x \, e^x$"),
    ],
)
def test_a_right_answer_is_found(gold, response):
    assert is_correct(gold, response) is True


def test_a_result_that_is_denied_does_not_fall_back_to_an_earlier_box():
    assert not is_correct("42", "$\\boxed{42}$\n\nThe final result is not defined at all.")
    assert not is_correct("42", "$\\boxed{42}$\n\nFinal result: it cannot be found.")


def test_an_answer_that_may_have_been_taken_back_is_undecided():
    remark = "One might get 41, but that is incorrect because the answer must be even."
    assert is_correct("42", f"$\\boxed{{42}}$\n\n{remark}") is None


def test_one_list_in_a_table_does_not_make_thousands_of_its_decimals():
    mark = decimal_mark_of("a\t1,2\nb\t3.142\n", "\t")
    with pytest.raises(ValueError, match="thousands or decimals"):
        plain_number("3.142", mark)
    assert plain_number("3.142", decimal_mark_of("a\t0,5\nb\t3.142\n", "\t")) == "3142"


def test_an_imported_answer_keeps_all_its_parts(tmp_path):
    file = tmp_path / "rows.jsonl"
    file.write_text('{"id": "a", "problem": "Solve it.", "answer": "(1,2)"}\n')
    assert import_idm([file]).problems[0].private["answer"] == "(1,2)"
    file.write_text('{"id": "a", "problem": "Solve it.", "answer": [2, 3]}\n')
    with pytest.raises(BadInput, match="lists 2 answers"):
        import_idm([file])


@pytest.mark.parametrize(
    ("gold", "answer", "expected"),
    [
        ("15", "fifteen", True),
        ("15", "Fifteen apples.", True),
        ("21", "twenty-one", True),
        ("90", "ninety months", True),
        ("3", "three paths", True),
        ("3", "three points", True),
        ("3", "three deaths", True),
        ("120 minutes", "two hours", True),
        ("30 minutes", "thirty hours", False),
        ("20 cm", "twenty meters", False),
        ("15", "fifteen plus", None),
        ("30", "thirty-seconds", None),
        ("20", "twenty one", False),
        ("50", "fifteen", False),
        ("1", "one cannot tell", False),
        ("2", "two or three", False),
        ("2", "two thirds", None),
        ("3", "three fifths", None),
        ("2", "two dozens", None),
        ("100", "one hundred", None),
    ],
)
def test_a_number_in_words(gold, answer, expected):
    assert is_correct(gold, FINAL + answer) is expected


@pytest.mark.parametrize("gold", ["B", "(B)", r"\text{(b)}"])
@pytest.mark.parametrize(
    "response",
    [
        "The answer is (B) 42.",
        FINAL + "Option B",
        FINAL + "choice (B)",
        FINAL + "B) 3/4",
        FINAL + "**B. 42**",
        r"\boxed{\textbf{(B)}\ 42}",
        "The correct option is B.",
    ],
)
def test_an_option_is_named_by_its_letter(gold, response):
    assert is_correct(gold, response) is True
    assert is_correct(gold, response.replace("B", "C")) is False


@pytest.mark.parametrize("gold", ["B", "(B)"])
@pytest.mark.parametrize(
    "answer",
    [
        "(B) or (C)",
        "(B) is wrong",
        "Option B or C",
        "(B) and D",
        "(B) + 1",
        "(B)^2",
        "Option B fails",
        "(B) cannot be right",
        "(B) is eliminated",
        r"(B) \times 2",
        "(B) +1",
        r"\mathbf{(B)}^{-1}",
    ],
)
def test_an_option_that_is_only_mentioned_is_no_answer(gold, answer):
    assert not is_correct(gold, FINAL + answer)


OPTIONS = r"Which is largest? $\textbf{(A)}\ -3 \qquad \textbf{(B)}\ x^{2} + 1$"


@pytest.mark.parametrize(
    ("gold", "response", "expected"),
    [
        ("A", FINAL + "(A) -3", True),
        ("B", FINAL + "(B) $x^2+1$", True),
        ("A", FINAL + "(B) $x^2+1$", False),
        ("B", "(B) can be ruled out, so it is the other one.", None),
        ("A", "(a) First we compute the area, 12. Then the perimeter is", None),
    ],
)
def test_only_an_options_own_text_may_follow_its_letter(gold, response, expected):
    assert is_correct(gold, response, OPTIONS) is expected
