"""The Lean track with its checker and papers open, for one campaign."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from harness.errors import BadInput, UnusableProblems
from harness.files import scratch_folder
from harness.interfaces.attempt import Attempt
from harness.interfaces.registries import PROVIDERS
from harness.interfaces.track import CampaignConfig, Episode
from harness.lean.checker import Challenge, Checker, CheckLimits, read_submission
from harness.lean.checker.build_memory import BuildMemory
from harness.lean.checker.challenge import prelude_digest
from harness.lean.checker.kernel_trial import keep_sound_kernels
from harness.lean.checker.problem_checker import ProblemChecker
from harness.lean.checker.program import TOOLS
from harness.lean.checker.receipt import NotAccepted
from harness.lean.checker.submission import SOLUTION
from harness.lean.checker.warm import CHALLENGE_LIBRARY, WARM, shared_options
from harness.lean.environment import lean_flags
from harness.lean.view import source_mounts
from harness.records.campaign_events import Fingerprint
from harness.records.model import ModelSpec
from harness.records.problem import Problem
from harness.sandbox import Box, Limits, Mount
from harness.tools.inventory import describe_tools
from harness.tools.workspace import WORKSPACE, open_workspace
from harness.tracks.lean.checking import limits_under, open_problem_checker
from harness.tracks.lean.episode import LeanEpisode
from harness.tracks.lean.live import LEAN_INSIDE, LiveLean
from harness.tracks.lean.prompts import LEAN_PROMPTS
from harness.tracks.lean.set_screening import screen_problems
from harness.tracks.lean.starter import Starter
from harness.tracks.lean.submissions import Submissions

if TYPE_CHECKING:
    from harness.tools.papers import Library


class OpenLeanTrack:
    def __init__(
        self, config: CampaignConfig, checker: ProblemChecker, installed: str, papers: "Library | None"
    ) -> None:
        self.prompts = LEAN_PROMPTS
        self._config, self._checker, self._installed, self._papers = config, checker, installed, papers
        self._warnings: list[str] = []

    @classmethod
    async def open(cls, config: CampaignConfig) -> "OpenLeanTrack":
        setup, budget, papers = config.setup, config.budget, None
        if any(model.is_batched or model.mode for model in config.models):
            raise BadInput("Batches and modes are for the tracks that ask one question. A budget sets Lean's tools.")
        if setup.papers and "papers" in budget.tools:
            from harness.tools.papers import Library

            papers = Library.open(Path(setup.papers), setup.cutoff)
        checker = await open_problem_checker(setup, limits_under(budget), config.max_lean, config.registered_toolbox)
        track = cls(config, checker, await describe_tools(checker.whole.sandbox, Box()), papers)
        track._warnings = await keep_sound_kernels(checker.whole)
        return track

    def fingerprint(self) -> Fingerprint:
        environment, sandbox = self._checker.whole.environment, self._checker.whole.sandbox
        return {
            "lean": environment.toolchain.version,
            "environment": environment.digest,
            "prelude": prelude_digest(),
            "toolbox": self._checker.toolbox.digest,
            "sandbox": sandbox.name,
            "image": sandbox.image,
            "papers": self._papers.digest if self._papers else None,
        }

    async def prepare(self) -> list[str]:
        config = self._config
        results = await asyncio.gather(*map(self.challenge, config.problems.problems), return_exceptions=True)
        failures = [result for result in results if isinstance(result, BaseException)]
        if other := next((failure for failure in failures if not isinstance(failure, BadInput)), None):
            raise other
        if failures:
            ids = [
                p.id for p, each in zip(config.problems.problems, results, strict=True) if isinstance(each, BadInput)
            ]
            more = f"\n{len(ids) - 1} more cannot be run; `erdos problems screen` lists all." if ids[1:] else ""
            raise UnusableProblems(f"{failures[0]}{more}", ids)
        for problem in config.problems.problems:
            self._checker.in_view_of(await self.challenge(problem))
        if not config.screen or not any(map(_calls_a_model, config.models)):
            return self._warnings
        screened = await screen_problems(self._checker, config.problems)
        return self._warnings + [f"{each.id}: {text}" for each in screened for text in each.warnings.values()]

    async def challenge(self, problem: Problem) -> Challenge:
        return await self._checker.with_reference(problem, self._config.problems.origin(problem))

    @asynccontextmanager
    async def episode(self, attempt: Attempt) -> AsyncIterator[Episode]:
        async with AsyncExitStack() as held:
            with attempt.clocks.waiting():
                challenge = await self.challenge(attempt.problem)
                starter, checker = Starter(challenge), self._checker.in_view_of(challenge)
                async with checker.slots:
                    snapshots = [
                        await checker.snapshot_for(text, challenge, held)
                        for text in (starter.text, challenge.sources.text)
                    ]
            make_box = partial(self._box, checker, challenge, dict(filter(None, snapshots)))
            opening = open_workspace(attempt, checker.sandbox, make_box, {SOLUTION: starter.text}, _proof_files)
            space = await held.enter_async_context(opening)
            live = await held.enter_async_context(aclosing(LiveLean(attempt, checker, space)))
            memory = BuildMemory(held.enter_context(scratch_folder()) / "build")
            submissions = Submissions(attempt, self._checker, challenge, space.folder, memory)
            tools = [*live.tools(), *([self._papers.tool()] if self._papers else [])]
            sources = f"Library sources are under {space.box.env['LEAN_SRC_PATH'].replace(':', ', ')}."
            yield LeanEpisode(attempt, checker, starter, space, submissions, f"{self._installed}\n{sources}", tools)

    def _box(self, checker: Checker, challenge: Challenge, snapshots: dict[str, Path], limits: Limits) -> Box:
        sources = source_mounts(environment := checker.environment)
        mounts = [
            challenge.mount,
            checker.program.tools_mount,
            *sources,
            Mount(Path(__file__).with_name("inside"), LEAN_INSIDE),
        ]
        mounts += [Mount(folder, f"{WARM}/{index}") for index, folder in enumerate(snapshots.values())]
        if self._papers:
            mounts.append(self._papers.mount)
        box = environment.box(mounts, [CHALLENGE_LIBRARY, f"{WORKSPACE}/.lake/build", TOOLS], limits)
        folders = [*(mount.target.rpartition("/")[0] for mount in sources), f"{environment.toolchain.mount}/src/lean"]
        env = {
            "PATH": f"{LEAN_INSIDE}/bin:{box.env['PATH']}",
            "LEAN_SRC_PATH": ":".join(dict.fromkeys([*folders, "/challenge/source"])),
            "ERDOS_LEAN": f"{environment.toolchain.mount}/bin/lean",
            "ERDOS_LEAN_FLAGS": " ".join(lean_flags(shared_options(environment))),
        }
        return replace(box, env={**box.env, **env})


def _proof_files(folder: Path) -> list[str]:
    """Solution.lean and the modules that it imports."""
    try:
        return list(read_submission(folder, CheckLimits()).files)
    except NotAccepted:
        return [SOLUTION]


def _calls_a_model(model: ModelSpec) -> bool:
    return (model.agent or PROVIDERS.get(model.provider).agent) != "baseline"
