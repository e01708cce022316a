"""Screening a whole set outside a campaign, where one bad statement does not stop the rest."""

import asyncio
from dataclasses import dataclass

from harness.budget import load_budget
from harness.errors import BadInput
from harness.problems.problem import Problem, ProblemSet
from harness.sandbox.protocol import cores
from harness.tracks import Needs, Setup
from harness.tracks.lean.track import LeanTrack


@dataclass(frozen=True)
class Screened:
    id: str
    error: str | None
    warnings: dict[str, str]


async def survey(problems: ProblemSet, setup: Setup) -> list[Screened]:
    if problems.track != "lean":
        raise BadInput(
            f"Only statements in Lean can be screened, and {problems.name} is for the track {problems.track}."
        )
    track = await LeanTrack.open(Needs(problems, [], load_budget("pilot"), setup, cores()))

    async def one(problem: Problem) -> Screened:
        try:
            return Screened(problem.id, None, await track.screen(problem))
        except BadInput as error:
            return Screened(problem.id, str(error), {})

    return await asyncio.gather(*map(one, problems.problems))
