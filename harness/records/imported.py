"""A set that has been imported or generated, and is yet to be written."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from harness.errors import BadInput
from harness.records.problem import LEAN, Problem, ProblemSet


@dataclass
class Imported:
    name: str
    problems: list[Problem] = field(default_factory=list)
    excluded: dict[str, str] = field(default_factory=dict)
    """The reason for each statement that is left out."""
    subsets: dict[str, list[str]] = field(default_factory=dict)
    track: str = LEAN
    files: dict[str, str] = field(default_factory=dict)
    """More to write beside the set, such as the same problems in their benchmark's own format."""
    project: str | None = None
    """The address of the Lake project that its statements import from."""
    comparable: dict[str, str] = field(default_factory=dict)
    """The file that `confirm` compares with an original in place of a statement with a hole, by the problem's id."""
    unconfirmed: dict[str, str] = field(default_factory=dict)
    """Why Lean could not tell, for each statement that `confirm` tried and kept without confirming it."""
    confirm: Callable[[], None] | None = None
    """A slow check of the problems, which is made once it is known which of them are wanted."""

    @contextmanager
    def leaving_out_if_unusable(self, name: str) -> Iterator[None]:
        """One file or row that cannot be used is named, and stops nothing."""
        try:
            yield
        except BadInput as error:
            self.excluded[name] = str(error)

    def keep_only(self, name: str, wanted: list[str], *, allow_missing: bool = False) -> None:
        """A part of a selection gets a name that says so."""
        known = {problem.id: problem for problem in self.problems}
        missing = [each for each in wanted if each not in known]
        if missing and (not allow_missing or len(missing) == len(wanted)):
            raise BadInput(
                f"{name} needs {len(missing)} statements that are not there: {', '.join(missing[:70])}. "
                "With --allow-missing, those that are there make a set of another name."
            )
        self.problems = [known[each] for each in wanted if each in known]
        self.subsets = {}
        if missing:
            self.name = f"part-{len(self.problems)}-of-{len(wanted)}-of-{name}"
        else:
            self.name = name
        if missing:
            self.excluded = {
                each: self.excluded.get(each, "It is in none of the sources.") for each in missing
            }

    @property
    def version(self) -> str:
        return ProblemSet(self.name, tuple(self.problems), self.track).digest
