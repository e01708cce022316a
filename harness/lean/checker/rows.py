"""Reading one row of a batch: our own layout, or one that result files for miniF2F and its kin use."""

import re
from collections.abc import Sequence

from harness.errors import BadInput
from harness.files import JsonObject
from harness.lean.checker.texts import Texts
from harness.lean.source import NAME, blank_comments, read_header

_IDS = ("id", "name", "problem_id", "custom_id", "uuid")
_PROOFS = ("proof", "formal_proof", "full_code", "code")
_OPEN_END = re.compile(r"(?::=\s*+(?:by\b\s*+)?(?:sorry\s*+)?)?\Z")
_DECLARED = re.compile(rf"(?<![\w.])(?:theorem|lemma)\s+({NAME})")
_FENCED = re.compile(r"(?ms)^```[^\n`]*\n(.*?)^```")


def id_of(row: JsonObject) -> str | int | None:
    return next((row[key] for key in _IDS if isinstance(row.get(key), str | int)), None)


def texts_of(row: JsonObject) -> Texts:
    """Raises `BadInput` if the row cannot be read."""
    theorem, helpers, axioms = _text(row, ["theorem"]), row.get("helpers") or {}, row.get("axioms") or []
    if not (isinstance(helpers, dict) and all(isinstance(each, str) for each in helpers.values())):
        raise BadInput("`helpers` must give texts by their paths.")
    if not (isinstance(axioms, list) and all(isinstance(each, str) for each in axioms)):
        raise BadInput("`axioms` must be a list of names.")
    if (proof := _text(row, _PROOFS)) is None:
        raise BadInput("The row has no `proof`.")
    header = _text(row, ["header"])
    if header is None and (statement := _text(row, ["statement"])) is not None:
        return Texts(statement, proof, theorem or None, helpers, tuple(axioms))
    if (stated := _text(row, ["formal_statement", "statement"])) is None:
        raise BadInput("The row has no `statement`, and no `formal_statement`.")
    statement, whole_proof = _put_together(header or "", stated, proof)
    return Texts(statement, whole_proof, theorem or None, helpers, tuple(axioms))


def _text(row: JsonObject, keys: Sequence[str]) -> str | None:
    key = next((key for key in keys if row.get(key) is not None), None)
    if key and not isinstance(row[key], str):
        raise BadInput(f"`{key}` must be a text.")
    return row[key] if key else None


def _put_together(header: str, stated: str, proof: str) -> tuple[str, str]:
    """Return the two files. The proof is the body alone, or a whole declaration with or without a header."""

    def with_header(text: str) -> str:
        return text if read_header(text).imports or not header.strip() else f"{header.rstrip()}\n\n{text}"

    code = blank_comments(stated).rstrip()
    ending = _OPEN_END.search(code)
    start, rest = (stated[: ending.start()], ending[0]) if ending else (stated, "")
    statement = with_header(f"{start.rstrip()} := sorry\n")
    proof = code_in(proof)
    target = _DECLARED.findall(code)[-1:]
    if target and target[0] in _DECLARED.findall(blank_comments(proof)):
        return statement, with_header(proof)
    if own := re.match(r"\s*(?::=)?\s*by\b|\s*:=", proof):
        joint = " " if ":=" in own[0] else " := "
        return statement, with_header(f"{start.rstrip()}{joint}{proof.lstrip()}")
    if rest.strip() == ":=":
        return statement, with_header(f"{start.rstrip()} := {proof}")
    return statement, with_header(f"{start.rstrip()} := by\n{proof.lstrip(chr(10))}")


def code_in(reply: str) -> str:
    """Return a reply's last block of code. A completion may also just close a block that its prompt began."""
    blocks = _FENCED.findall(reply)
    return str(blocks[-1]) if blocks else re.sub(r"```\s*\Z", "", reply)
