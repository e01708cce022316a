"""Kinds of problem: how each is solved and judged. A campaign knows only the protocol here."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any, Protocol

from harness.agent.attempt import Attempt
from harness.budget import Budget, Ending
from harness.models import ModelSpec
from harness.problems.problem import ProblemSet
from harness.settings import Record


class Setup(Record):
    """Where a campaign's tools are. Paths may differ between machines; what is in them may not."""

    project: str | None = None
    sandbox: str = "bubblewrap"
    toolbox: str = "default"
    image: str | None = None
    expose: tuple[str, ...] = ()
    papers: str | None = None
    cutoff: str | None = None
    certify_with: tuple[str, ...] = ()


@dataclass(frozen=True)
class Needs:
    """What a track is opened for."""

    problems: ProblemSet
    models: Sequence[ModelSpec]
    budget: Budget
    setup: Setup = field(default_factory=Setup)
    max_lean: int = 1
    screen: bool = False
    registered_toolbox: str | None = None
    """The hash of the toolbox that the campaign began with, if it has begun."""


@dataclass(frozen=True)
class Screened:
    """With an `error`, the problem must not be run. Warnings, by kind, are for a person to weigh."""

    id: str
    error: str | None
    warnings: dict[str, str]


class Work(Protocol):
    """One attempt in progress."""

    async def solve(self) -> Ending:
        """Work under the clocks, from wherever the ledger says. May raise `Ended` or `Paused`, or be cancelled."""

    async def finish(self, ending: Ending) -> Ending:
        """Judge what is left once the work has ended, off the clocks."""


class Track(Protocol):
    prompts: dict[str, str]

    def fingerprint(self) -> dict[str, Any]:
        """Hashes and versions of all that results depend on."""

    async def prepare(self) -> list[str]:
        """Raise `BadInput` if a problem cannot be run. Returns warnings. Spends nothing."""

    def work(self, attempt: Attempt) -> AbstractAsyncContextManager[Work]: ...


async def open_track(needs: Needs) -> Track:
    if needs.problems.track == "lean":
        from harness.tracks.lean.track import LeanTrack

        return await LeanTrack.open(needs)
    if needs.problems.track == "errand":
        from harness.tracks.errands import ErrandTrack

        return ErrandTrack()
    from harness.tracks.questions import QuestionTrack

    return await QuestionTrack.open(needs)
