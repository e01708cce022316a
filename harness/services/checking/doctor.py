"""Looking over a machine before a campaign. Keys are only ever reported as set or not."""

import os
import shutil
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from harness.errors import BadInput, ErdosError, SetupFault
from harness.files import cache_folder, scratch_folder
from harness.inputs.quantities import show_count, show_duration, show_size
from harness.interfaces.registries import PROVIDERS
from harness.lean.checker import Checker, CheckerSettings, Statement, challenge_sources
from harness.lean.checker.advisories import advisories_of
from harness.lean.checker.choosing_kernels import INSTALLED, NEWEST
from harness.lean.checker.program import Program
from harness.lean.environment import Environment
from harness.lean.releases import ensure_newest_release
from harness.lean.server.plugin import ensure_plugin
from harness.lean.source.scanner import Sources, file_module
from harness.lean.toolchain import Toolchain
from harness.ledger import Ledger
from harness.providers.hosted import HostedProvider
from harness.providers.spec import resolve_model
from harness.records.budget import Budget
from harness.records.problem import Problem, ProblemSet
from harness.records.setup import Setup
from harness.runner.context import Concurrency
from harness.runner.launch import run_campaign, start
from harness.runner.plan import Plan
from harness.sandbox.choose import open_sandbox
from harness.toolbox import find_toolbox
from harness.tracks.lean.screening.problem_set import screen_set
from harness.tracks.lean.workbench import tool_trial

_INSTALL_HINT = "Run `erdos doctor --install`; any command that needs it does the same."
_SHOWN_PACKAGES = ("lean4", "bubblewrap", "pari", "python", "sympy", "ripgrep", "sage", "gap-core")
_STATEMENT = (
    "theorem erdos_self_test (erdos_n : Nat) : Eq (Nat.add erdos_n Nat.zero) erdos_n := sorry\n"
)
_TRIALS = {
    "proved": "theorem erdos_self_test.proof : type_of% @erdos_self_test := fun _ => rfl",
    "rejected": "theorem erdos_self_test.proof : type_of% @erdos_self_test := erdos_self_test",
}


@dataclass(frozen=True)
class Finding:
    state: Literal["ok", "note", "missing"]
    part: str
    detail: str


async def examine(
    install: bool, project: str | None, sandbox: str, toolbox: str, results: str
) -> list[Finding]:
    return [
        *[finding async for finding in _tools(install, project, sandbox, toolbox)],
        *_surroundings(results),
    ]


async def _tools(
    install: bool, project: str | None, sandbox_name: str, toolbox_name: str
) -> AsyncIterator[Finding]:
    if not install and find_toolbox(toolbox_name) is None:
        yield Finding(
            "missing",
            "toolbox",
            f"Lean and the other tools are not in {cache_folder()}. {_INSTALL_HINT}",
        )
        return
    part = "sandbox"
    try:
        sandbox, toolbox = await open_sandbox(sandbox_name, toolbox_name)
        versions = [
            f"{name} {toolbox.packages[name]['version']}"
            for name in _SHOWN_PACKAGES
            if name in toolbox.packages
        ]
        yield Finding("ok", "toolbox", f"{', '.join(versions)}\nin {toolbox.root}")
        yield Finding("ok", part, f"{sandbox.name} isolates programs here")
        part = "checker"
        if not (install or project or Program.of(Toolchain.of_toolbox(toolbox)).folder.is_dir()):
            yield Finding("missing", part, f"It is not built yet. {_INSTALL_HINT}")
            return
        part = "environment"
        if install:
            with suppress(SetupFault):  # The checker's notes give the reason.
                await ensure_newest_release(look_again=True)
        kernels = [NEWEST if install or project else INSTALLED]
        checker = await Checker.open(
            CheckerSettings(
                project=project, certify_with=kernels, sandbox=sandbox_name, toolbox=toolbox_name
            )
        )
        environment = checker.environment
        version = environment.toolchain.version
        yield Finding(
            "ok",
            part,
            f"Lean {version}, {len(environment.libraries)} libraries, {environment.digest[:16]}",
        )
        part = "checker"
        for note in checker.notes:
            yield Finding("note", "kernel", note)
        yield await _self_test(checker)
        part = "tools"
        if install:
            await ensure_plugin(sandbox, environment.toolchain)
        if project:
            setup = Setup(
                project=project, sandbox=sandbox_name, toolbox=toolbox_name, certify_with=("none",)
            )
            for finding in await _try_the_tools(setup, _imports(environment)):
                yield finding
        advisories = advisories_of(environment.toolchain)
        if advisories and not checker.has_external_kernels:
            remedy = "`erdos doctor --install` tries to install the newest Lean, whose kernels then confirm each solve."
            yield Finding(
                "note",
                "kernel",
                "\n".join([f"Lean {version} has known faults:", *advisories, remedy]),
            )
    except BadInput:
        raise
    except ErdosError as fault:
        yield Finding("missing", part, str(fault))


async def _self_test(checker: Checker) -> Finding:
    """Check an honest proof and a cheat, over the project's largest library."""
    imports = _imports(checker.environment)
    statement = Statement(challenge_sources(imports + _STATEMENT), origin="self-test")
    receipts = {}
    for expected, proof in _TRIALS.items():
        solution = Sources("Solution", {"Solution.lean": f"import Challenge\n{proof}\n"})
        receipt = receipts[expected] = await checker.check(statement, solution)
        if receipt.verdict != expected:
            return Finding(
                "missing",
                "checker",
                f"A test that should be {expected} was {receipt.verdict}: {receipt.message}",
            )
    proved = receipts["proved"]
    kernels = ", ".join(
        f"{k.name} {k.version}" for k in proved.kernels if k.scope == "closure" and k.accepted
    )
    used = f"{show_duration(proved.seconds['total'])}, {show_size(proved.peak_memory)}"
    over = f" after `{imports.strip()}`" if imports else ""
    return Finding(
        "ok", "checker", f"certifies a proof and rejects a cheat{over} ({used}; {kernels})"
    )


async def _try_the_tools(setup: Setup, imports: str) -> list[Finding]:
    """Run one attempt on a ledger that is then thrown away."""
    problems = ProblemSet("trial", (Problem(id="trial", statement=imports + tool_trial.STATEMENT),))
    (screened,) = await screen_set(problems, setup)
    is_screened = {tool_trial.WARNING, "trivially_true"} <= screened.warnings.keys()
    found = screened.error or screened.warnings.get("incomplete") or "It misses a planted fault."
    model = resolve_model("baseline").model_copy(update={"agent": "builtin"})
    agent = tool_trial.ToolTrial()
    plan = Plan(
        "trial",
        problems,
        [model],
        Budget.model_validate({"max_usd": 1, "max_time": "1h"}),
        setup,
        problems,
    )
    with scratch_folder() as folder, Ledger(str(folder), create=True) as ledger:
        context = await start(ledger, plan, Concurrency())
        context.components.agents[model.name] = agent
        await run_campaign(context)
        (attempt,) = ledger.attempts(plan.name)
    faults = agent.faults
    if faults is None:
        faults = [f"The trial did not come to its end. {attempt.facts.message}"]
    return [
        Finding("ok", "screen", "finds a planted fault")
        if is_screened
        else Finding("missing", "screen", found),
        Finding("missing", "tools", "\n".join(faults))
        if faults
        else Finding(
            "ok", "tools", "bash with lean and lake, lean, lookup and self_check answer rightly"
        ),
    ]


def _imports(environment: Environment) -> str:
    """Import the root with the most modules under it, or where that has no file, its largest module."""
    under: dict[Path, list[Path]] = defaultdict(list)
    for library in environment.libraries:
        for file in library.compiled.rglob("*.olean"):
            under[
                library.compiled
                / file.relative_to(library.compiled).parts[0].removesuffix(".olean")
            ].append(file)
    roots = [root for root in under if root.name not in ("Challenge", "Solution")]
    root = max(roots, key=lambda root: len(under[root]), default=None)
    if root is None:
        return ""
    file = max(under[root], key=lambda file: (file.parent == root.parent, file.stat().st_size))
    return (
        f"import {file_module(file.relative_to(root.parent).as_posix().removesuffix('.olean'))}\n"
    )


def _surroundings(results: str) -> Iterator[Finding]:
    try:
        with Ledger(results) as ledger:
            yield Finding(
                "ok",
                "ledger",
                f"{show_count(len(ledger.campaigns()), 'campaign')} in {ledger.database.label}",
            )
    except ErdosError as error:
        yield Finding("note" if isinstance(error, BadInput) else "missing", "ledger", str(error))
    nearest = next(
        folder for folder in (cache_folder(), *cache_folder().parents) if folder.exists()
    )
    yield Finding(
        "ok", "disk", f"{show_size(shutil.disk_usage(nearest).free)} free for {cache_folder()}"
    )
    for name in PROVIDERS.names():
        provider = PROVIDERS.get(name)
        if isinstance(provider, HostedProvider) and provider.needs_a_key:
            if os.environ.get(provider.key_variable):
                yield Finding("ok", name, f"{provider.key_variable} is set")
            else:
                yield Finding("note", name, f"Set {provider.key_variable} to use {name}/ models.")
