"""A set that has been imported or generated, and is yet to be written."""

from collections.abc import Callable
from dataclasses import dataclass, field

from harness.errors import BadInput
from harness.records.problem import DEFAULT_TRACK, Problem, ProblemSet


@dataclass
class Imported:
    name: str
    problems: list[Problem] = field(default_factory=list)
    excluded: dict[str, str] = field(default_factory=dict)
    """The reason for each statement that is left out."""
    subsets: dict[str, list[str]] = field(default_factory=dict)
    track: str = DEFAULT_TRACK
    files: dict[str, str] = field(default_factory=dict)
    """More to write beside the set, such as the same problems in their benchmark's own format."""
    confirm: Callable[[], None] | None = None
    """A slow check of the problems, which is made once it is known which of them are wanted."""

    def keep_only(self, name: str, wanted: list[str]) -> None:
        known = {problem.id: problem for problem in self.problems}
        if missing := [each for each in wanted if each not in known]:
            raise BadInput(f"{name} needs {len(missing)} statements that are not there: {', '.join(missing[:70])}.")
        self.name, self.problems, self.subsets = name, [known[each] for each in wanted], {}

    @property
    def version(self) -> str:
        return ProblemSet(self.name, tuple(self.problems), self.track).digest
