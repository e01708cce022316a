"""Screening a whole set outside a campaign, where one bad statement does not stop the rest."""

import asyncio

from harness.budget import load_budget
from harness.errors import BadInput
from harness.problems.problem import Problem, ProblemSet
from harness.sandbox.protocol import cores
from harness.tracks import Needs, Screened, Setup
from harness.tracks.lean.track import LeanTrack


async def survey(problems: ProblemSet, setup: Setup) -> list[Screened]:
    track = await LeanTrack.open(Needs(problems, [], load_budget("pilot"), setup, cores()))

    async def one(problem: Problem) -> Screened:
        try:
            return Screened(problem.id, None, await track.screen(problem))
        except BadInput as error:
            return Screened(problem.id, str(error), {})

    return await asyncio.gather(*map(one, problems.problems))
