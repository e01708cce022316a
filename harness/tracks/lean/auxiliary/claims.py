"""The proposition that a finding's evidence must prove.

The harness writes it from the statement, so true evidence about something else cannot pass. The only words of the
reviewer's that enter it are values, and those can hold no more than `_PLAIN_VALUE` allows.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from harness.errors import BadInput
from harness.lean.checker import Challenge, Statement, Verdict, challenge_sources
from harness.lean.source.declarations import closing_lines
from harness.lean.tools import lean_string, messages, proved_in, tool_header_over
from harness.tracks.lean.episode import LeanEpisode
from harness.tracks.lean.scratch import run_lean

EVIDENCE = "evidence"
"""The name of the reviewer's theorem."""
_CLAIM = "erdos_review_claim"
_SECONDS = 120
_LONGEST_VALUE = 500
_WORD = r"(?<!\w)(?:\d+|fun|true|false|none|some|Nat|Int|[a-z_ℕℤℚℝ])(?!\w)"
_SIGN = r"(?!--|/-)[-+*/%^,:=<>≤≥≠∧∨¬∣∅·↦|&()\[\]{}⟨⟩ ]"
_PLAIN_VALUE = re.compile(f"(?:{_WORD}|{_SIGN})+")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "⟨": "⟩"}
_PRINTING = ("funBinderTypes", "numericTypes", "coercions.types", "proofs", "deepTerms")


@dataclass(frozen=True)
class Claim:
    proposition: str
    statement: Statement
    verdict: Verdict
    """What the checker must say of the evidence."""
    meaning: str
    """What is known once it has said that."""


def settles(lean: LeanEpisode, *, is_true: bool) -> Claim:
    if lean.starter.challenge.holes:
        raise BadInput("A statement with an answer to fill in cannot be settled as evidence.")
    statement = replace(lean.submissions.statement, answer=EVIDENCE)
    if is_true:
        return Claim(
            proposition=lean.starter.statement(False),
            statement=statement,
            verdict=Verdict.PROVED,
            meaning="The statement was proved during its review.",
        )
    return Claim(
        proposition=f"¬ {lean.starter.statement(True)}",
        statement=statement,
        verdict=Verdict.DISPROVED,
        meaning="The statement is false as it is written.",
    )


def lacks_value(
    lean: LeanEpisode, *, definition: str, arguments: Sequence[str], expected: str
) -> Claim:
    used = lean.starter.theorem.definitions
    named = [name for name in used if name == definition]
    named = named or [name for name in used if name.endswith(f".{definition}")]
    if len(named) != 1:
        raise BadInput(
            f"`definition` must be one that the statement uses: {', '.join(used) or 'it has none'}."
        )
    term = " ".join([named[0], *map(as_an_argument, arguments)])
    if expected == "True":
        proposition = f"¬ {term}"
    elif expected == "False":
        proposition = term
    else:
        proposition = f"{term} ≠ {as_an_argument(expected)}"
    return _beside_the_statement(
        lean,
        proposition,
        meaning=f"`{proposition}` holds. That the source requires otherwise is the reviewer's word.",
    )


async def hypotheses_fail(lean: LeanEpisode) -> Claim:
    """Lean prints the claim, and then confirms that the printed text reads back as the same term."""
    term = f"erdos_hypotheses_fail% {lean_string(lean.starter.theorem.name)}"
    options = "".join(f"set_option pp.{name} true\n" for name in _PRINTING)
    text = f"{options}axiom {_CLAIM} : {term}\n#check (({_CLAIM}))\n"
    challenge = lean.starter.challenge
    said = messages(
        await _run(lean, challenge, tool_header_over("Screen", challenge.sources) + text)
    )
    printed = [each.partition(" : ")[2] for each in said if each.startswith(f"{_CLAIM} : ")]
    if printed == ["False"]:
        raise BadInput("The statement has no hypotheses at its top level.")
    if len(printed) == 1:
        claim = _beside_the_statement(
            lean,
            printed[0],
            meaning="The statement's hypotheses contradict each other, so it holds for no reason.",
        )
        challenge = await lean.submissions.checker.compile(claim.statement)
        text = tool_header_over("Screen", challenge.sources) + (
            f'theorem erdos_same : (erdos_statement% "{_CLAIM}") = ({term}) := by with_reducible rfl\n'
            "#print axioms erdos_same\n"
        )
        if proved_in(text, await _run(lean, challenge, text)):
            return claim
    raise BadInput("Lean cannot write this statement's hypotheses out. Report it as `provable`.")


async def _run(lean: LeanEpisode, challenge: Challenge, text: str) -> str:
    async with lean.attempt.clocks.queue_for(lean.pipeline.slots):
        return await run_lean(lean.pipeline, challenge, text, _SECONDS)


def _beside_the_statement(lean: LeanEpisode, proposition: str, *, meaning: str) -> Claim:
    problem = lean.attempt.problem
    text = (
        f"{problem.statement.rstrip()}\n{closing_lines(problem.statement)}\n"
        f"set_option autoImplicit false in\ntheorem {_CLAIM} :\n  {proposition} := sorry\n"
    )
    statement = Statement(
        challenge_sources(text),
        origin="The claim",
        theorem=_CLAIM,
        axioms=problem.axioms,
        answer=EVIDENCE,
    )
    return Claim(
        proposition=proposition, statement=statement, verdict=Verdict.PROVED, meaning=meaning
    )


def as_an_argument(value: str) -> str:
    """Return a value in brackets that it cannot close, or raise `BadInput`."""
    is_plain = len(value) <= _LONGEST_VALUE and _PLAIN_VALUE.fullmatch(value.strip())
    if not is_plain or not _is_balanced(value):
        raise BadInput(
            f"{value[:80]!r} is no plain value. Use numerals, arithmetic, brackets, `true`, `false` and `fun` with "
            f"one-letter variables, in at most {_LONGEST_VALUE} characters."
        )
    return f"({value.strip()})"


def _is_balanced(value: str) -> bool:
    awaited = []
    for character in value:
        if character in _CLOSERS:
            awaited.append(_CLOSERS[character])
        elif character in _CLOSERS.values() and (not awaited or awaited.pop() != character):
            return False
    return not awaited
