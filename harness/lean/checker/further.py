"""Further checkers, which certifying consults. Each can veto a solve; none can grant one."""

import json
import os
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from harness.errors import BadInput, SetupFault
from harness.files import digest, scratch_folder, write_files
from harness.lean.checker.advisories import open_advisories
from harness.lean.checker.challenge import STANDARD_AXIOMS
from harness.lean.checker.comparator_project import comparator_project
from harness.lean.checker.program import ensure_program
from harness.lean.checker.receipt import NotAccepted, Opinion, Reason
from harness.lean.checker.steps import Steps
from harness.lean.environment import Environment
from harness.lean.source import Sources
from harness.lean.toolchain import Toolchain, elan_toolchains, find_toolchain, version_key
from harness.sandbox import Box, Completed, Mount, run
from harness.toolbox import MOUNT, Toolbox

_CLOSURE = "/closure.ndjson"
_FIRST_WITH_COMPARATOR = version_key("4.35.0-rc1")
# Comparator runs its steps through `landrun FLAGS -- COMMAND`. Here it is in a sandbox already.
NO_LANDRUN = """#!/bin/bash
while [[ $1 == -* ]]; do
  case $1 in --) shift; break ;; --ro|--rw|--rox|--rwx|--env) shift 2 ;; *) shift ;; esac
done
exec "$@"
"""
# Each Comparator looks for git with `which`, and never runs it on a project without dependencies.
_STAND_INS = {"landrun": NO_LANDRUN, "which": '#!/bin/bash\ncommand -v "$1"\n', "git": "#!/bin/bash\nexit 1\n"}
_NO_PACKAGES = {"version": "1.1.0", "name": "submission", "lakeDir": ".lake", "packages": []}
_DECLINED = 2
"""The status by which a kernel says that it cannot judge an export."""


@dataclass(frozen=True)
class Case:
    """A submission that our kernel has accepted, and the export of all that it rests on."""

    steps: Steps
    submission: Sources
    closure: Path

    async def run(self, box: Box, argv: Sequence[str]) -> Completed:
        result = await run(self.steps.sandbox, box, argv)
        self.steps.receipt.peak_memory = max(self.steps.receipt.peak_memory, result.peak_memory)
        if result.exceeded:
            raise self.steps.limits.exceeded(result.exceeded, self.steps.doing)
        return result


class Kernel(Protocol):
    @property
    def required(self) -> bool:
        """Whether the user asked for it. One that was merely found is passed over if it cannot start."""

    async def judge(self, case: Case) -> Opinion: ...


async def consult(kernels: Sequence[Kernel], case: Case) -> None:
    for kernel in kernels:
        opinion = await kernel.judge(case)
        case.steps.receipt.kernels.append(opinion)
        who = f"{opinion.name} ({opinion.version})"
        if opinion.accepted is False:
            raise NotAccepted(Reason.KERNELS_DISAGREE, f"Our kernel accepts this and {who} does not: {opinion.message}")
        if opinion.accepted is None and kernel.required and not opinion.declined:
            raise NotAccepted(Reason.CHECKER_FAULT, f"{who} could not be run: {opinion.message}")


def _by_status(name: str, version: str, result: Completed, *, not_started: Sequence[int] = (126, 127)) -> Opinion:
    message = "" if result.ok else (result.stdout + result.stderr).strip()[-1000:]
    return Opinion(name, version, "closure", None if result.status in not_started else result.ok, message=message)


def _build_of(program: Path) -> str:
    """These programs report no version."""
    return f"sha256:{digest(program.read_bytes())[:16]}"


@dataclass(frozen=True)
class OtherLean:
    """Another toolchain's kernel, on the exported closure."""

    toolchain: Toolchain
    required: bool = True

    async def judge(self, case: Case) -> Opinion:
        version = self.toolchain.version
        opinion = Opinion("lean", version, "closure", None, open_advisories(version))
        try:
            program = await ensure_program(case.steps.sandbox, self.toolchain)
        except SetupFault as fault:
            return replace(opinion, message=str(fault))
        mounts = [program.mount, Mount(case.closure, _CLOSURE)]
        box = Environment(self.toolchain).box(mounts, [], case.steps.limits.sandbox)
        result = await case.run(box, program.argv("replay", {"file": _CLOSURE}))
        if not result.ok:
            return replace(opinion, message=result.stderr.strip()[-1000:])
        answer = json.loads(result.stdout)
        return replace(opinion, accepted="replayed" in answer, message=answer.get("message", "")[:1000])


@dataclass(frozen=True)
class ExportKernel:
    """A program that takes an export's path after `arguments`, and exits 0 to accept. nanoda takes a settings file."""

    name: str
    program: Path
    arguments: tuple[str, ...] = ()
    is_nanoda: bool = False
    required: bool = True

    async def judge(self, case: Case) -> Opinion:
        settings = {
            "export_file_path": _CLOSURE,
            # A closure always declares the standard axioms. Which ones the proof uses has been judged already.
            "permitted_axioms": list(dict.fromkeys([*STANDARD_AXIOMS, *case.steps.challenge.axioms])),
            "unpermitted_axiom_hard_error": True,
            "nat_extension": True,
            "string_extension": True,
        }
        with scratch_folder() as scratch:
            write_files(scratch, {"nanoda.json": json.dumps(settings)})
            mounts = [Mount(self.program, "/opt/kernel"), Mount(case.closure, _CLOSURE), Mount(scratch, "/settings")]
            argv = ["/opt/kernel", *self.arguments, "/settings/nanoda.json" if self.is_nanoda else _CLOSURE]
            libraries = {"LD_LIBRARY_PATH": f"{MOUNT}/lib:{MOUNT}/lib/lean"}  # Rust's programs need libgcc.
            result = await case.run(Box(mounts, libraries, limits=case.steps.limits.sandbox), argv)
        opinion = _by_status(self.name, _build_of(self.program), result)
        return replace(opinion, accepted=None, declined=True) if result.status == _DECLINED else opinion


@dataclass(frozen=True)
class Comparator:
    """Comparator on the submission's sources, or without `programs`, the toolchain's `lake comparator --paranoid`."""

    programs: tuple[Path, Path] | None
    """`comparator` and `lean4export`."""
    required: bool = True

    async def judge(self, case: Case) -> Opinion:
        steps = case.steps
        with scratch_folder() as scratch:
            files = comparator_project(steps.environment, steps.challenge, case.submission, steps.receipt, alone=True)
            files |= {f".tools/{name}": script for name, script in _STAND_INS.items()}
            write_files(scratch, files | {"lake-manifest.json": json.dumps(_NO_PACKAGES)})
            for name in _STAND_INS:
                (scratch / ".tools" / name).chmod(0o755)
            (scratch / "lean-toolchain").unlink()
            link_libraries(scratch, steps.environment.library_mounts)
            mounts = [Mount(scratch, "/project", writable=True)]
            named = zip(self.programs or (), ("comparator", "lean4export"), strict=False)
            mounts += [Mount(path, f"/opt/comparator/{name}") for path, name in named]
            box = steps.environment.box(mounts, [], steps.limits.sandbox, "/project")
            # Comparator before v4.30 reads no variable, and calls both programs by name.
            box = replace(box, env={**box.env, "PATH": f"{box.env['PATH']}:/project/.tools:/opt/comparator"})
            if self.programs is None:
                # Its own sandbox cannot start inside ours, which takes its place.
                argv = ["lake", "comparator", "--config", "config.json", "--paranoid", "--inadvisably-no-sandbox"]
                version, result = steps.environment.toolchain.version, await case.run(box, argv)
                return _by_status("lake comparator --paranoid", version, result, not_started=(2, 126, 127))
            result = await case.run(box, ["lake", "env", "comparator", "config.json"])
        return _by_status("comparator", _build_of(self.programs[0]), result)


def link_libraries(project: Path, libraries: Sequence[Mount]) -> None:
    """`lake build` takes no LEAN_PATH from outside, so each library's roots are linked into the project's own build."""
    (build := project / ".lake/build/lib/lean").mkdir(parents=True)
    own = {entry.name.partition(".")[0] for entry in project.iterdir()}
    for library in libraries:
        for name in (entry.name for entry in library.source.iterdir()):
            if name.partition(".")[0] not in own and not (build / name).is_symlink():
                (build / name).symlink_to(f"{library.target}/{name}")


def find_program(name: str) -> Path | None:
    found = shutil.which(Path(name).expanduser().absolute() if "/" in name else name)
    return Path(found).resolve() if found else None


def require_program(name: str) -> Path:
    if program := find_program(name):
        return program
    raise BadInput(f"There is no program {name} to certify with.")


def _comparator_programs(comparator: Path) -> tuple[Path, Path] | None:
    checkout = comparator.parent.parent.parent.parent  # Above .lake/build/bin.
    places = [
        os.environ.get("COMPARATOR_LEAN4EXPORT", "lean4export"),
        str(comparator.with_name("lean4export")),
        str(checkout / ".lake/packages/lean4export/.lake/build/bin/lean4export"),
    ]
    exporter = next(filter(None, map(find_program, places)), None)
    return (comparator, exporter) if exporter else None


def choose_kernels(wanted: Sequence[str], environment: Environment, toolbox: Toolbox) -> list[Kernel]:
    """Return the checkers named as `KIND=WHERE`, or with none named, those that are installed. `none` means none."""
    if not wanted:
        return _installed(environment)
    return [_named(entry, toolbox) for entry in wanted if entry != "none"]


def _named(entry: str, toolbox: Toolbox) -> Kernel:
    kind, _, where = entry.partition("=")
    if kind == "lean" and where:
        return OtherLean(find_toolchain(where, toolbox, Path.cwd()))
    if kind == "nanoda" and where:
        return ExportKernel("nanoda", require_program(where), is_nanoda=True)
    if kind == "export" and where.strip():
        try:
            name, *arguments = [where] if find_program(where) else shlex.split(where)
        except ValueError as error:
            raise BadInput(f"Cannot certify with {entry!r}: {error}.") from None
        return ExportKernel((program := require_program(name)).name, program, tuple(arguments))
    if kind == "comparator" and where:
        if programs := _comparator_programs(require_program(where)):
            return Comparator(programs)
        raise BadInput("Comparator needs lean4export: put it on PATH, or name it in COMPARATOR_LEAN4EXPORT.")
    raise BadInput(
        f"Cannot certify with {entry!r}. Write lean=VERSION_OR_FOLDER, nanoda=PROGRAM, comparator=PROGRAM, "
        "'export=PROGRAM ARGUMENTS' or none."
    )


def _installed(environment: Environment) -> list[Kernel]:
    own = version_key(environment.toolchain.version)
    newer = [toolchain for toolchain in elan_toolchains() if version_key(toolchain.version) > own]
    kernels: list[Kernel] = [OtherLean(toolchain, required=False) for toolchain in newer[-1:]]
    if own >= _FIRST_WITH_COMPARATOR:
        kernels.append(Comparator(None, required=False))
    elif (comparator := find_program("comparator")) and (programs := _comparator_programs(comparator)):
        kernels.append(Comparator(programs, required=False))
    if nanoda := find_program("nanoda_bin"):
        kernels.append(ExportKernel("nanoda", nanoda, is_nanoda=True, required=False))
    return kernels
