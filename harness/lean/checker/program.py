"""Our Lean program, built once for each toolchain."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.errors import SetupFault
from harness.files import async_drafting, cache_folder, data_folder, digest, remove_tree, write_files
from harness.lean.environment import Environment
from harness.lean.toolchain import Toolchain
from harness.sandbox import Completed, Limits, Mount, Sandbox, run

_TARGET = "/opt/checker"
_REGIONS, _NO_REGIONS = "Checker/Regions.lean", "Checker/NoRegions.lean"
_COLD_MARK = "cold"
TOOLS = "/opt/erdos-tools"
"""Where a sandbox finds the compiled modules of `ErdosTools`."""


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

    def argv(self, command: str, request: dict[str, Any]) -> list[str]:
        return [f"{_TARGET}/checker", command, json.dumps(request, ensure_ascii=False)]


def _sources() -> dict[str, str]:
    project = data_folder("lean_project")
    files = [project / "lakefile.toml", *project.glob("Checker/*.lean"), *project.glob("ErdosTools/*.lean")]
    return {str(file.relative_to(project)): file.read_text(encoding="utf-8") for file in files}


async def ensure_program(sandbox: Sandbox, toolchain: Toolchain) -> Program:
    program = Program.of(toolchain)
    if program.folder.is_dir():
        return program
    async with async_drafting(program.folder) as draft:
        if draft:
            print(f"Building the checker for Lean {toolchain.version}, once (one to three minutes).", file=sys.stderr)
            sources = _sources()
            write_files(draft / "build", sources)
            box = Environment(toolchain).box([Mount(draft / "build", "/build", True)], [], Limits(), "/build")
            built = await run(sandbox, box, ["lake", "build", "checker"], seconds=3600)
            if not built.ok and not built.exceeded:
                (draft / "build" / _REGIONS).unlink()
                write_files(draft, {f"build/{_REGIONS}": sources[_NO_REGIONS], _COLD_MARK: ""})
                built = await run(sandbox, box, ["lake", "build", "checker"], seconds=3600)
            if not built.ok:
                raise SetupFault(
                    f"The checker does not build with Lean {toolchain.version} ({toolchain.root}):\n  {_errors(built)}"
                    "\nWith Lean 4.35 or later, `erdos check --write-comparator DIR` writes a project that the "
                    "toolchain's own `lake comparator` can judge."
                )
            (draft / "build/.lake/build/bin/checker").rename(draft / "checker")
            if not (tools := await run(sandbox, box, ["lake", "build", "ErdosTools"], seconds=3600)).ok:
                print(
                    f"Checking will work, but not every tool does with this Lean:\n  {_errors(tools)}", file=sys.stderr
                )
            for root, place in (("ErdosTools", "tools"), ("Checker", "parser")):
                (draft / place / root).mkdir(parents=True)
                for compiled in (draft / "build/.lake/build/lib/lean" / root).glob("*.olean"):
                    compiled.rename(draft / place / root / compiled.name)
            remove_tree(draft / "build")
    return program


def _errors(built: Completed) -> str:
    errors = [line for line in (built.stdout + built.stderr).splitlines() if "error" in line][:5]
    return "\n  ".join(errors or [str(built.exceeded or built.stderr.strip())])
