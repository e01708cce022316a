"""A problem, and a versioned set of them."""

from dataclasses import dataclass, replace
from functools import cached_property
from secrets import token_hex
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from harness.files import canonical, digest
from harness.problems.lookup import Statement
from harness.settings import Record

HIDDEN = "hidden"
_UNGUESSABLE_ANSWERS = 32

Day = Annotated[str, BeforeValidator(str), Field(pattern=r"^\d{4}(-\d\d(-\d\d)?)?$")]
"""A date, perhaps only to the month or the year."""


def _storable(fields: dict[str, Any]) -> dict[str, Any]:
    try:
        canonical(fields)
    except TypeError:
        raise ValueError("it holds a date or a time, which must be written in quotes") from None
    except ValueError:
        raise ValueError("it holds an infinite or undefined number, which must be written in quotes") from None
    return fields


Private = Annotated[dict[str, Any], AfterValidator(_storable)]


class Described(Record):
    """What a manifest says of a problem in public. docs/formats.md explains each key."""

    id: str = Field(min_length=1, max_length=300, pattern=r"^[^\x00-\x1f]+$")
    theorem: str | None = None
    axioms: tuple[str, ...] = ()
    informal: str = ""
    source: str = ""
    erdos: int | None = None
    status: Literal["open", "solved", "unknown"] = "unknown"
    solved_on: Day | None = None
    topics: tuple[str, ...] = ()
    split: str = "main"
    retired: str = ""
    labels: dict[str, str] = Field(default_factory=dict)


class Problem(Described):
    statement: str
    private: Private = Field(default_factory=dict, exclude=True)
    """Answers and reference proofs. They reach no prompt, sandbox, page or export."""

    @property
    def in_lean(self) -> Statement:
        return Statement(self.statement, self.theorem, self.axioms)

    def public(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def outline(self) -> dict[str, Any]:
        """What figures are grouped by. Even a hidden problem shows this much."""
        return {"topics": list(self.topics), "labels": self.labels}

    @property
    def digest(self) -> str:
        return digest(self.public())

    @property
    def is_secret(self) -> bool:
        """Whether the record of an attempt at it could give away a hidden statement or a stored answer."""
        return self.split == HIDDEN or "answer" in self.private


@dataclass(frozen=True)
class ProblemSet:
    name: str
    problems: tuple[Problem, ...]
    track: str = "lean"
    description: str = ""
    origins: dict[str, str] | None = None
    """Each problem's file, for messages."""

    def origin(self, problem: Problem) -> str:
        return (self.origins or {}).get(problem.id, problem.id)

    @property
    def shown(self) -> list[Problem]:
        """All but the hidden split."""
        return [problem for problem in self.problems if problem.split != HIDDEN]

    def targeting(self, theorem: str | None) -> "ProblemSet":
        """The set with `theorem` as the target of each problem that names none."""
        named = (problem.model_copy(update={"theorem": problem.theorem or theorem}) for problem in self.problems)
        return replace(self, problems=tuple(named))

    @cached_property
    def members(self) -> dict[str, Any]:
        """All that the hash covers. A guess at a statement or an answer can be tested against it."""
        private = digest({problem.id: problem.private for problem in self.problems})
        current, retired = (
            {p.id: p.digest for p in self.problems if bool(p.retired) == flag} for flag in (False, True)
        )
        return {"track": self.track, "problems": current, "retired": retired, "private": private}

    def publishable_members(self) -> dict[str, Any]:
        """`members`, with random values for the hashes from which something secret could be guessed.

        The stored answers share one hash, so a guess has to get all of them right at once. That is out of reach unless
        they are few.
        """
        hidden = {problem.id for problem in self.problems if problem.split == HIDDEN}
        answers = {str(problem.private["answer"]) for problem in self.problems if "answer" in problem.private}
        if not hidden and not 0 < len(answers) < _UNGUESSABLE_ANSWERS:
            return self.members
        blinded: dict[str, Any] = {
            part: {name: token_hex(32) if name in hidden else real for name, real in self.members[part].items()}
            for part in ("problems", "retired")
        }
        return self.members | blinded | {"private": token_hex(32)}

    @property
    def digest(self) -> str:
        """The set's version. The order of its problems does not count."""
        return digest(self.members)
