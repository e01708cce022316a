"""Reading provers' result files, and joining the pieces of their proofs. The rows are made up."""

import asyncio
import csv
import io
import json
from functools import partial

import pytest

from harness.cli.check_bulk import check_in_bulk
from harness.errors import BadInput
from harness.files import json_lines
from harness.lean.checker.row_files import read_rows
from harness.lean.checker.rows import code_in, texts_of
from harness.lean.checker.texts import check_texts
from harness.services.checking.bulk import check_row
from harness.services.checking.submissions import CheckOptions

HEADER = "import Init\nopen Nat\n"
STATED = "/-- One: := by -/\ntheorem t (n : Nat) : n = n"
PAIR = "theorem t (k : Nat) : k ≤ k ∧ k < k + 1 := by\n"
DOUBLE = "def double (k : Nat) := k + k\n"
ABOUT_DOUBLE = "theorem t : double 2 = 4 := by"
ROWS = [
    {"name": "a", "formal_statement": PAIR, "proof": '  -- "b", ] }\n  omega'},
    {"name": "b", "formal_statement": PAIR, "proof": ["  omega", "  rfl"]},
]


@pytest.fixture(scope="module")
def judge(checker, loop):
    return lambda row: loop.run(check_row(row, partial(check_texts, checker, certify=True)))


@pytest.mark.parametrize(
    "ending",
    [
        " := by",
        " := by\n",
        " := by sorry",
        ":=\n  by\n  sorry\n",
        " := sorry",
        " :=",
        "",
        " := by\n  simp",
    ],
)
@pytest.mark.parametrize(
    "proof",
    [
        {"proof": "  exact rfl\n```"},
        {"proof_code": "exact rfl"},
        {"formal_proof": "by exact rfl"},
        {"proof": ":= by exact rfl"},
        {"proof": f"Here.\n```lean4\n{STATED} := by exact rfl\n```\nDone."},
        {"full_code": f"{HEADER}\n{STATED} := by exact rfl"},
    ],
)
def test_the_layouts_of_result_files_are_read(ending, proof):
    texts = texts_of({"name": "t", "header": HEADER, "formal_statement": STATED + ending} | proof)
    readings = texts.joined.readings if texts.joined else [texts.proof]
    assert texts.statement == f"{HEADER}\n{STATED} := sorry\n"
    assert f"{HEADER}{STATED} := by exact rfl".split() in [reading.split() for reading in readings]


RIGHT_PROOFS = {
    "at the margin": {"formal_statement": PAIR, "proof": "constructor\n· omega\n· omega"},
    "at the margin, nested": {
        "formal_statement": PAIR,
        "proof": "have h : k ≤ k := by\n  omega\nomega",
    },
    "at the margin after by": {
        "formal_statement": PAIR,
        "proof": "by\nconstructor\n· omega\n· omega",
    },
    "stripped": {"formal_statement": PAIR, "proof": "constructor\n    · omega\n    · omega"},
    "stripped, one nested tactic": {
        "formal_statement": PAIR,
        "proof": "exact ⟨Nat.le_refl k,\n    by omega⟩",
    },
    "stripped, left of the rest": {
        "formal_statement": PAIR,
        "proof": "· constructor\n    omega\n    omega",
    },
    "stripped comment": {
        "formal_statement": PAIR,
        "proof": "-- Split.\n  constructor\n  omega\n  omega\n```\nDone.",
    },
    "a term after by": {"formal_statement": PAIR, "proof": "⟨Nat.le_refl k, Nat.lt_succ_self k⟩"},
    "tactics after :=": {"formal_statement": PAIR.removesuffix(" by\n"), "proof": "omega"},
    "a body in our own layout": {"statement": f"{PAIR}  sorry", "proof": "omega"},
    "Windows line ends": {
        "formal_statement": PAIR.replace("\n", "\r\n"),
        "proof": "skip\r\n\r\n  omega",
    },
    "a docstring ends the header": {
        "header": "import Init\n/--\nIt holds.\n-/",
        "formal_statement": PAIR,
        "proof": f"open Nat\n\n/-- Again. -/\n{PAIR}  omega",
    },
    "two docstrings": {
        "header": "/-- One. -/",
        "formal_statement": f"/-- Two. -/\n{PAIR}",
        "proof": "  omega",
    },
    "a lemma after open in": {
        "header": "open Nat in\n/-- It holds. -/\n@[simp]",
        "formal_statement": PAIR,
        "proof": f"theorem h : True := trivial\n{PAIR}  exact ⟨Nat.le_refl k, lt_succ_self k⟩",
    },
    "definitions in the statement": {
        "lean4_code": f"import Init\n{DOUBLE}/-- It holds. -/\n{ABOUT_DOUBLE} sorry",
        "full_code": f"{ABOUT_DOUBLE} rfl",
    },
    "definitions that the proof repeats": {
        "header": f"import Init\n{DOUBLE}",
        "formal_statement": ABOUT_DOUBLE,
        "proof": f"{DOUBLE}{ABOUT_DOUBLE} rfl",
    },
    "a namespace to close": {
        "formal_statement": f"namespace N\n{PAIR}  sorry\n\nend N\n",
        "proof": "omega",
    },
    "an open lemma before the target": {
        "formal_statement": f"theorem h : 2 < 3 := sorry\n{PAIR}",
        "proof": "omega",
    },
    "a fence in a comment": {
        "formal_statement": PAIR,
        "proof": f"/-\n```\nk = 1\n```\n-/\n{PAIR}  omega",
    },
    "a proposition as a definition": {
        "formal_statement": "def t : 1 < 2 :=",
        "proof": " by decide",
    },
}


@pytest.mark.parametrize("name", RIGHT_PROOFS)
def test_a_right_proof_is_proved_however_it_is_laid_out(judge, name):
    receipt = judge(RIGHT_PROOFS[name])
    assert receipt.verdict == "proved", receipt.message
    assert receipt.needs_review == []


@pytest.mark.parametrize(
    "proof", ["rfl", "constructor\n  rfl\n  rfl", "", "None", f"import Init\n{PAIR}  exact (", ")"]
)
def test_only_what_lean_parsed_or_what_came_whole_is_rejected(judge, proof):
    receipt = judge({"formal_statement": PAIR, "proof": proof})
    assert receipt.verdict == ("undecided" if proof == ")" else "rejected")


@pytest.mark.parametrize(
    "proof", ["nlinarith [sq_nonneg k]", "  exact (", "\tomega", "  omega\nThat is all."]
)
def test_a_joined_file_that_does_not_parse_is_not_the_provers_failure(judge, proof):
    receipt = judge({"formal_statement": PAIR, "proof": proof})
    assert receipt.reason == "not_joined"
    assert "joined from the row's pieces" in receipt.message


def test_a_definition_of_data_is_checked_and_left_for_review(judge):
    receipt = judge(
        {
            "formal_statement": "def t (α : Type) (a : α) :\n  Inhabited (α × α) :=",
            "proof": " ⟨(a, a)⟩",
        }
    )
    assert receipt.certified, receipt.message
    assert receipt.needs_review == ["t"]


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ("  rfl```", "  rfl\n"),
        ("  rfl\n```\nThat is all.", "  rfl\n"),
        ("  rfl\n```\nIt prints:\n```text\nok\n```", "  rfl\n"),
        (
            "First:\n```lean\nsimp\n```\nThen:\n```lean4\nrfl\n```\nIt prints:\n```text\nok\n```",
            "rfl\n",
        ),
        ("So:\n```\nrfl\n```\nDone.", "rfl\n"),
        ("So, +/- a step:\n```lean\nrfl\n```", "rfl\n"),
        ("So:\n```lean\nrfl", "rfl"),
    ],
)
def test_the_code_of_a_reply_is_its_last_block_of_lean(reply, code):
    assert code_in(reply) == code


def as_csv(write_list, **dialect):
    out = io.StringIO()
    writer = csv.DictWriter(out, list(ROWS[0]), **dialect)
    writer.writeheader()
    writer.writerows([ROWS[0], ROWS[1] | {"proof": write_list(ROWS[1]["proof"])}])
    return out.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("lines.jsonl", json_lines(ROWS)),
        ("one-line.json", json.dumps(ROWS)),
        (
            "indented.json",
            "\n" + json.dumps(ROWS, indent=4, ensure_ascii=False).replace("\n", "\r\n"),
        ),
        ("joined-arrays.json", json_lines([[row] for row in ROWS])),
        ("indented-objects.json", "\n".join(json.dumps(row, indent=2) for row in ROWS)),
        ("commas.csv", as_csv(json.dumps)),
        ("from-pandas.tsv", as_csv(repr, delimiter="\t")),
    ],
    ids=lambda value: value if "\n" not in value and len(value) < 30 else "",
)
def test_each_kind_of_file_gives_the_same_rows(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert [row.fields for row in read_rows(tmp_path / name)] == ROWS


def test_an_array_may_be_larger_than_the_limit_on_a_row(tmp_path):
    (tmp_path / "rows.json").write_text(json.dumps([{"proof": "x" * 2**20}] * 70))
    assert [len(row.fields["proof"]) for row in read_rows(tmp_path / "rows.json")] == [2**20] * 70


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b'[{"id": 1}, {"id": ', "not JSON"),
        (b'[{"id": 1},\n', "ends before its array"),
        (b'[{"id": 1}, 2]', "must be a JSON object"),
        (b'[{"id": 1}, {"proof": "\xac p"}]', "not UTF-8"),
        (b'{"id": 1}\n{"proof": "\xac p"}', "not UTF-8"),
    ],
)
def test_a_spoilt_row_is_named_and_those_before_it_are_kept(tmp_path, content, why):
    (tmp_path / "rows.json").write_bytes(content)
    first, second = read_rows(tmp_path / "rows.json")
    assert first.fields == {"id": 1}
    assert isinstance(second.fields, BadInput)
    assert why in str(second.fields)


def test_each_sample_of_a_list_gets_its_own_receipt(lab):
    row = {
        "problem_name": "t",
        "lean4_code": f"{PAIR}  sorry",
        "proof_code": ["omega", "rfl", None],
    }
    done = lab.erdos(
        "check", "--batch", lab.file("rows.json", json.dumps([row])), "--json", status=1
    )
    answers = sorted(
        (each["id"], each["sample"], each["verdict"])
        for each in map(json.loads, done.stdout.splitlines())
    )
    assert answers == [("t", 1, "proved"), ("t", 2, "rejected"), ("t", 3, "rejected")]
    assert "3 proofs in 1 row:" in done.stderr


def test_the_given_header_serves_only_rows_without_their_own(lab, capsys):
    row = {"formal_statement": "theorem t : limit = 3 := by", "proof": "rfl"}
    rows = lab.file(
        "rows.jsonl",
        json_lines([row | {"id": "bare"}, row | {"id": "own", "header": "def limit := 4"}]),
    )
    header = lab.file("Header.lean", "\ufeffdef limit := 3\r\n")
    asyncio.run(
        check_in_bulk(rows, CheckOptions(), None, as_json=True, header=header, expected=None)
    )
    verdicts = {
        each["id"]: each["verdict"]
        for each in map(json.loads, capsys.readouterr().out.splitlines())
    }
    assert verdicts == {"bare": "proved", "own": "rejected"}
