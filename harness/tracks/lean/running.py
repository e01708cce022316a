"""The Lean track with its checker and papers open, for one campaign."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from harness.cache import Watch
from harness.errors import BadInput, UnusableProblems
from harness.files import scratch_folder
from harness.interfaces.attempt import Attempt
from harness.interfaces.registries import PROVIDERS
from harness.interfaces.track import CampaignConfig, Episode
from harness.lean.checker import Challenge, Checker, Pipeline, Statement
from harness.lean.checker.advisories import advisories_of
from harness.lean.checker.build_memory import BuildMemory
from harness.lean.checker.campaign_settings import checker_settings, limits_under
from harness.lean.checker.challenge import prelude_digest
from harness.lean.projects.view import source_mounts
from harness.lean.server.plugin import Plugin, ensure_plugin
from harness.lean.source.unknown_tactics import A_MODULE_OF_MATHLIB
from harness.lean.starter import Starter
from harness.progress import gather_showing
from harness.records.campaign_events import Fingerprint
from harness.records.model import ModelSpec
from harness.records.problem import Problem
from harness.sandbox import Box
from harness.toolbox import added_packages
from harness.tools.inventory import describe_tools
from harness.tracks.lean.episode import LeanEpisode
from harness.tracks.lean.meanings import meanings_of
from harness.tracks.lean.plans.prompts import PLAN_PROMPTS
from harness.tracks.lean.plans.team import open_team
from harness.tracks.lean.prompts import LEAN_PROMPTS, WITHOUT_MATHLIB
from harness.tracks.lean.screening.problem_set import screen_problems
from harness.tracks.lean.submissions import Submissions
from harness.tracks.lean.workbench.set_up import Workbench

if TYPE_CHECKING:
    from harness.tools.papers import Library

_MOST_ROOTS = 5
"""How many of a library's top modules an agent is told of."""


class OpenLeanTrack:
    def __init__(
        self, config: CampaignConfig, checker: Checker, installed: str, papers: "Library | None"
    ) -> None:
        self.prompts = LEAN_PROMPTS | PLAN_PROMPTS
        self._config = config
        self._checker = checker
        self._installed = installed
        self._papers = papers
        self._warnings: list[str] = []
        self._plugin: Plugin | None = None

    @classmethod
    async def open(cls, config: CampaignConfig) -> "OpenLeanTrack":
        setup = config.setup
        budget = config.budget
        papers = None
        if any(model.mode for model in config.models):
            raise BadInput(
                "Modes are for the tracks that ask one question. A budget sets Lean's tools."
            )
        if setup.papers and "papers" in budget.tools:
            from harness.tools.papers import Library

            is_registered = config.registered_toolbox is not None
            papers = Library.open(Path(setup.papers), setup.cutoff, is_registered=is_registered)
        settings = checker_settings(setup, limits_under(budget), config.problems.problems)
        settings = replace(
            settings, slots=config.max_lean, registered_toolbox=config.registered_toolbox
        )
        checker = await Checker.open(settings)
        checker.program.require_tools()
        await checker.require_working_kernels()
        installed = await describe_tools(checker.sandbox, Box(), added_packages(setup.toolbox))
        track = cls(config, checker, installed, papers)
        track._warnings = [*_what_solves_rest_on(checker), *checker.notes]
        if any(map(_calls_a_model, config.models)):
            track._plugin = await ensure_plugin(checker.sandbox, checker.environment.toolchain)
        return track

    def fingerprint(self) -> Fingerprint:
        environment = self._checker.environment
        sandbox = self._checker.sandbox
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
        await self._require_usable_statements()
        for problem in config.problems.problems:
            self._checker.view_of(self._statement(problem))
        if not config.screen or not any(map(_calls_a_model, config.models)):
            return self._warnings
        screened = await screen_problems(self._checker, config.problems)
        return self._warnings + [
            f"{each.id}: {text}" for each in screened for text in each.warnings.values()
        ]

    async def _require_usable_statements(self) -> None:
        async def fault_in(problem: Problem) -> BadInput | None:
            try:
                await self.challenge(problem)
            except BadInput as fault:
                return fault
            return None

        problems = self._config.problems.problems
        faults = await gather_showing("Compiling the statements", fault_in, problems)
        unusable = {each.id: fault for each, fault in zip(problems, faults, strict=True) if fault}
        if not unusable:
            return
        first, *more = unusable.values()
        message = str(first)
        if more:
            message += f"\n{len(more)} more cannot be run; `erdos problems screen` lists all."
        raise UnusableProblems(message, list(unusable))

    async def meanings_of(self, problems: Sequence[Problem]) -> list[list[str]]:
        return await meanings_of(self._checker, problems)

    def _statement(self, problem: Problem) -> Statement:
        return Statement.of_problem(problem, self._config.problems.origin(problem))

    async def challenge(self, problem: Problem) -> Challenge:
        return await self._checker.compile(self._statement(problem))

    @asynccontextmanager
    async def episode(self, attempt: Attempt) -> AsyncIterator[Episode]:
        statement = self._statement(attempt.problem)
        async with AsyncExitStack() as held:
            with attempt.clocks.waiting():
                challenge, view, watch = await self._checker.repairing(
                    partial(self._intact_parts, statement)
                )
            starter = Starter(challenge)
            mounts = [self._papers.mount] if self._papers else []
            workbench = Workbench(view, starter, self._plugin, mounts, self._config.max_lean)
            space, tools = await held.enter_async_context(workbench.open(attempt))
            memory = BuildMemory(held.enter_context(scratch_folder()) / "build")
            submissions = Submissions(
                attempt, self._checker, statement, starter, space.folder, memory, watch
            )
            shared_tools = [self._papers.tool()] if self._papers else []
            installed = (
                f"{self._installed}\n{_describe_library(view, space.box.env['LEAN_SRC_PATH'])}"
            )
            if self._papers:
                installed += f"\n{attempt.prompts['with_papers']}"
            team = None
            if "delegate" in attempt.budget.tools:
                team = held.enter_context(
                    open_team(attempt, workbench, space, shared_tools, installed)
                )
            tools += shared_tools
            yield LeanEpisode(attempt, view, starter, space, submissions, installed, tools, team)

    async def _intact_parts(self, statement: Statement) -> tuple[Challenge, Pipeline, Watch]:
        """Return what an attempt's sandbox is made from, and a watch on it."""
        challenge = await self._checker.compile(statement)
        view = self._checker.view_of(statement)
        plugins = (
            [await ensure_plugin(view.sandbox, view.environment.toolchain)] if self._plugin else []
        )
        watch = view.watch(challenge, *(plugin.folder for plugin in plugins))
        await watch.require_intact()
        return challenge, view, watch


def _describe_library(view: Pipeline, source_path: str) -> str:
    places = {folder: folder for folder in source_path.split(":")}
    for mount in source_mounts(view.environment):
        roots = sorted({path.stem for path in mount.source.glob("*")})[:_MOST_ROOTS]
        if roots:
            places[mount.target] += f" ({', '.join(roots)})"
    sources = f"Library sources are under {', '.join(places.values())}."
    if view.environment.provides(A_MODULE_OF_MATHLIB):
        return sources
    return f"{sources}\n{WITHOUT_MATHLIB}"


def _what_solves_rest_on(checker: Checker) -> list[str]:
    """Return a warning if only a kernel with known faults will confirm the solves."""
    toolchain = checker.environment.toolchain
    if checker.has_external_kernels or not advisories_of(toolchain):
        return []
    return [
        f"every solve will rest on Lean {toolchain.version} alone, whose kernel has known soundness faults."
    ]


def _calls_a_model(model: ModelSpec) -> bool:
    return (model.agent or PROVIDERS.get(model.provider).agent) != "baseline"
