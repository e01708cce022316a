"""Our Lean program, built once for each toolchain."""

import json
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness.cache import async_cached_folder
from harness.errors import SetupFault
from harness.files import (
    cache_folder,
    data_folder,
    digest,
    remove_tree,
    scratch_folder,
    write_files,
)
from harness.lean.environment import Environment
from harness.lean.source.scanner import module_file
from harness.lean.toolchain import KILLED_UNDER_LAKE, OLDEST_SUPPORTED, Toolchain
from harness.progress import announce
from harness.sandbox import Box, Completed, Limits, Mount, Sandbox, run

_TARGET = "/opt/checker"
_REQUEST = "/request.json"
_REGIONS = "Checker/Regions.lean"
_NO_REGIONS = "Checker/NoRegions.lean"
_INDEX = "Elaborator/LemmaIndex.lean"
_NO_INDEX = "Elaborator/NoLemmaIndex.lean"
_COLD_MARK = "cold"
_ELABORATOR = "elaborator"
_SHARED_MODULES = (
    "Closure",
    "Exporting",
    "Failure",
    "Fork",
    "Modules",
    "Regions",
    "Terms",
    "Write",
)
_ELABORATOR_MODULES = (
    *(f"Checker.{name}" for name in _SHARED_MODULES),
    *(f"Elaborator.{name}" for name in ("Arrays", "Compile", "Layers", "LemmaIndex", "Main")),
)
_TOOLS_FAULT = "tools-fault"
TOOLS = "/opt/erdos-tools"
"""Where a sandbox finds the compiled modules of `ErdosTools`."""


@dataclass(frozen=True)
class Invocation:
    box: Box
    argv: list[str]


@dataclass(frozen=True)
class Program:
    folder: Path

    @classmethod
    def of(cls, toolchain: Toolchain) -> "Program":
        """Return where the program for `toolchain` belongs, built or not."""
        return cls(cache_folder() / "checker" / digest([toolchain.digest, _sources()])[:16])

    @property
    def mount(self) -> Mount:
        return Mount(self.folder, _TARGET)

    @property
    def tools_mount(self) -> Mount:
        return Mount(self.folder / "tools", TOOLS)

    @property
    def parser_mount(self) -> Mount:
        """The checker's own modules, which `ErdosTools.Show` imports."""
        return Mount(self.folder / "parser", "/opt/erdos-parser")

    @property
    def can_be_warm(self) -> bool:
        """Whether its toolchain can save a loaded library."""
        return not (self.folder / _COLD_MARK).exists()

    @property
    def elaborator(self) -> str:
        return f"{_TARGET}/{_ELABORATOR}"

    @property
    def has_an_elaborator(self) -> bool:
        """Whether `Elaborator` builds with its toolchain. Without it, every file is compiled cold."""
        return (self.folder / _ELABORATOR).exists()

    def require_tools(self) -> None:
        """Checking works without `ErdosTools`. The screen and the baseline do not."""
        file = self.folder / _TOOLS_FAULT
        if file.exists():
            raise SetupFault(
                f"The screen and the baseline do not build with this Lean:\n  {file.read_text('utf-8')}"
            )

    def argv(self, command: str, request: dict[str, Any]) -> list[str]:
        return [f"{_TARGET}/checker", command, json.dumps(request, ensure_ascii=False)]

    @contextmanager
    def invocation(
        self, box: Box, command: str, request: Mapping[str, object]
    ) -> Iterator[Invocation]:
        """Pass a request as a file. A list of modules can be longer than the 128 KB that Linux allows an argument."""
        with scratch_folder() as folder:
            write_files(folder, {"request": json.dumps(request, ensure_ascii=False)})
            mounts = [*box.mounts, Mount(folder / "request", _REQUEST)]
            yield Invocation(replace(box, mounts=mounts), [f"{_TARGET}/checker", command, _REQUEST])


def _sources() -> dict[str, str]:
    project = data_folder("lean_project")
    files = [
        project / "lakefile.toml",
        project / "arrays.c",
        project / "fork.c",
        project / "lazy_mappings.h",
        *project.glob("Elaborator/*.lean"),
        *project.glob("Checker/*.lean"),
        *project.glob("ErdosTools/*.lean"),
    ]
    return {str(file.relative_to(project)): file.read_text(encoding="utf-8") for file in files}


async def ensure_program(sandbox: Sandbox, toolchain: Toolchain) -> Program:
    program = Program.of(toolchain)
    async with async_cached_folder(program.folder) as draft:
        if draft:
            announce(
                f"Building the checker for Lean {toolchain.version}, once (one to three minutes)."
            )
            await _build(sandbox, toolchain, draft)
    return program


async def _build(sandbox: Sandbox, toolchain: Toolchain, folder: Path) -> None:
    sources = _sources()
    build = folder / "build"
    write_files(build, sources)
    box = Environment(toolchain).box(
        [Mount(build, "/build", writable=True)], [], Limits(), "/build"
    )
    compile_c = ["cc", "-O2", "-fPIC", f"-I{toolchain.mount}/include", "-c", "fork.c", "arrays.c"]
    built = await _run_build(sandbox, box, compile_c)
    if built.ok:
        built = await _lake_build(sandbox, box, ["checker"])
    if not built.ok:
        (build / _REGIONS).unlink()
        write_files(folder, {f"build/{_REGIONS}": sources[_NO_REGIONS], _COLD_MARK: ""})
        built = await _lake_build(sandbox, box, ["checker"])
    if not built.ok:
        raise SetupFault(
            f"The checker does not build with Lean {toolchain.version} ({toolchain.root}):\n  {_errors(built)}\n"
            f"The oldest version that erdos supports is {OLDEST_SUPPORTED}. A very new one may need a newer erdos."
        )
    (build / ".lake/build/bin/checker").rename(folder / "checker")
    build_elaborator = ["bash", "-ec", _elaborator_script(toolchain)]
    built = await _run_build(sandbox, box, build_elaborator)
    if not built.ok:
        (build / _INDEX).write_text(sources[_NO_INDEX], encoding="utf-8")
        built = await _run_build(sandbox, box, build_elaborator)
    if built.ok:
        (build / _ELABORATOR).rename(folder / _ELABORATOR)
    tools = await _lake_build(sandbox, box, ["ErdosTools"])
    if not tools.ok:
        write_files(folder, {_TOOLS_FAULT: _errors(tools)})
    for root, place in (("ErdosTools", "tools"), ("Checker", "parser")):
        (folder / place / root).mkdir(parents=True)
        for compiled in (build / ".lake/build/lib/lean" / root).glob("*.olean"):
            compiled.rename(folder / place / root / compiled.name)
    remove_tree(build)


def _elaborator_script(toolchain: Toolchain) -> str:
    """Unlike Lake, this links with Lean's shared library, which plug-ins need."""
    objects = [f".lake/build/ir/{module_file(name, '.c.o.export')}" for name in _ELABORATOR_MODULES]
    libraries = ["-leanshared", "-lleanshared_2", "-lleanshared_1", "-lleanshared"]
    linking = [*libraries, f"-Wl,-rpath,{toolchain.mount}/lib/lean", "-Wl,-z,now"]
    commands = [
        ["lake", "build", *(f"+{name}:c.o.export" for name in _ELABORATOR_MODULES)],
        ["leanc", "-O2", "-o", _ELABORATOR, "arrays.o", "fork.o", *objects, *linking],
    ]
    return "\n".join(map(shlex.join, commands))


async def _lake_build(sandbox: Sandbox, box: Box, targets: list[str]) -> Completed:
    return await _run_build(sandbox, box, ["lake", "build", *targets])


async def _run_build(sandbox: Sandbox, box: Box, argv: list[str]) -> Completed:
    """A build that was cut short must not pass for one that this toolchain cannot do."""
    built = await run(sandbox, box, argv, seconds=3600)
    if (
        built.exceeded
        or built.was_killed
        or (not built.ok and KILLED_UNDER_LAKE.search(built.stdout + built.stderr))
    ):
        raise SetupFault(
            f"Building the checker was cut short. Give the command again.\n  {_errors(built)}"
        )
    return built


def _errors(built: Completed) -> str:
    errors = [line for line in (built.stdout + built.stderr).splitlines() if "error" in line][:5]
    return "\n  ".join(errors or [str(built.exceeded or built.stderr.strip())])
