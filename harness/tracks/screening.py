"""Screening a whole set, in its track's own way."""

import asyncio

from harness.problems.problem import ProblemSet
from harness.tracks import Screened, Setup
from harness.tracks.novelty import Known


def screen_set(problems: ProblemSet, setup: Setup) -> list[Screened]:
    if problems.track == "lean":
        from harness.tracks.lean.survey import survey

        return asyncio.run(survey(problems, setup))
    if problems.track == "scinovelty":
        from harness.tracks.scinovelty.data import self_test

        return self_test(problems.problems)
    if problems.track == "asymob":
        from harness.tracks.asymob.data import findings

        return [
            Screened(problem.id, why if verdict == "wrong" else None, {verdict: why} if verdict == "unchecked" else {})
            for problem, (verdict, why) in zip(problems.problems, findings(problems.problems), strict=True)
        ]
    known, screened = Known(), []
    for problem in problems.problems:
        # An ill-defined problem is meant to be much like its counterpart.
        earlier = problems.track != "idm" and known.repeated_by(problem.statement)
        screened.append(Screened(problem.id, None, {"duplicate": f"It repeats {earlier}."} if earlier else {}))
        known.add(problem.id, problem.statement)
    return screened
