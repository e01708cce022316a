"""Choosing the external kernels that certifying consults: those that the user names, or else the soundest to be had."""

import os
import shlex
import shutil
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.errors import BadInput, SetupFault
from harness.lean.checker.external_kernels import Comparator, ExportKernel, Kernel, OtherLean
from harness.lean.releases import ensure_newest_release, ensure_release
from harness.lean.toolchain import Release, Toolchain, find_toolchain, newest_installed, version_key
from harness.toolbox import Toolbox

NEWEST = "newest"
INSTALLED = "installed"
NONE = "none"

_INDEPENDENT = {
    "nanoda": ("nanoda_bin", ()),
    "lean4lean": ("lean4lean", ("--import",)),
    "con-leche": ("con-leche", ()),
    "con-ron": ("con-ron", ()),
}
"""The program and the arguments of each independent kernel that a toolchain has from Lean 4.35 on."""
_LAST_KNOWN = Release("v4.37.0")
"""The last release whose kernels are known to read our exports."""
_FIRST_TO_READ_EXPORTS = version_key("4.35.0-rc2")


@dataclass
class Choice:
    kernels: list[Kernel] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Why a kernel that would be used by default is not."""

    def add(self, other: "Choice") -> None:
        self.kernels += other.kernels
        self.notes += other.notes


KeepSound = Callable[[Sequence[Kernel]], Awaitable[Choice]]
"""It is given kernels that the user did not name, and keeps those that work."""


async def choose_kernels(
    wanted: Sequence[str], own: Toolchain, toolbox: Toolbox, keep_sound: KeepSound
) -> Choice:
    """Return the kernels that `--certify-with` names, beside the environment's `own`. Naming none means `newest`."""
    choice = Choice()
    for entry in dict.fromkeys(wanted or [NEWEST]):
        if entry == NEWEST:
            choice.add(await _of_the_newest(own, keep_sound))
        elif entry == INSTALLED:
            choice.add(await keep_sound(_found(newest_installed(), own)))
        elif entry != NONE:
            kernels = await _named(entry, toolbox)
            choice.kernels += [kernel for kernel in kernels if kernel.required]
            choice.add(await keep_sound([kernel for kernel in kernels if not kernel.required]))
    return choice


def requiring_nanoda(kernels: Sequence[Kernel]) -> list[Kernel]:
    """Return the kernels with a nanoda that must confirm. It is one of them if there is any, or else that on PATH."""
    nanodas = [each for each in kernels if isinstance(each, ExportKernel) and each.is_nanoda]
    if any(each.required for each in nanodas):
        return list(kernels)
    if nanodas:
        return [
            replace(nanodas[0], required=True),
            *(each for each in kernels if each is not nanodas[0]),
        ]
    program = find_program("nanoda_bin")
    if not program:
        raise BadInput(
            "The configuration has enable_nanoda, and no nanoda was found. "
            "Give --certify-with nanoda=PROGRAM, or put nanoda_bin on PATH."
        )
    return [*kernels, ExportKernel("nanoda", program, is_nanoda=True)]


async def _of_the_newest(own: Toolchain, keep_sound: KeepSound) -> Choice:
    """A later Lean may ask for a later format of exports. If its kernel fails its trial, the last one known serves."""
    choice = Choice()
    try:
        await ensure_newest_release()
    except SetupFault as fault:
        choice.notes.append(f"The newest release of Lean cannot be had. {fault}")
    newest = newest_installed()
    found = _found(newest, own)
    sound = await keep_sound(found)
    is_too_new = newest and version_key(newest.version) > version_key(_LAST_KNOWN.version)
    if is_too_new and found and found[0] not in sound.kernels and not choice.notes:
        choice.notes.append(f"{sound.notes[0]} Lean {_LAST_KNOWN.version} serves in its place.")
        with suppress(SetupFault):
            sound = await keep_sound(_found(await ensure_release(_LAST_KNOWN), own))
    choice.add(sound)
    return choice


def _found(newest: Toolchain | None, own: Toolchain) -> list[Kernel]:
    """Return a newer Lean's kernel, the independent kernels of the newest toolchain, and those on PATH."""
    kernels: list[Kernel] = []
    if newest and version_key(newest.version) > version_key(own.version):
        kernels.append(_kernel_of(newest, required=False))
    else:
        newest = own
    bundled = _bundled_with(newest)
    kernels += bundled
    comparator = find_program("comparator")
    if comparator and (programs := _comparator_programs(comparator)):
        kernels.append(Comparator(programs, required=False))
    nanoda = find_program("nanoda_bin")
    if nanoda and not any(kernel.is_nanoda for kernel in bundled):
        kernels.append(ExportKernel("nanoda", nanoda, is_nanoda=True, required=False))
    return kernels


def _kernel_of(toolchain: Toolchain, *, required: bool) -> Kernel:
    """A toolchain that cannot read an export by itself needs our checker to be built with it."""
    if version_key(toolchain.version) < _FIRST_TO_READ_EXPORTS:
        return OtherLean(toolchain, required)
    program = toolchain.root / "bin/leanchecker"
    return ExportKernel("lean", program, ("--from-export",), required=required, toolchain=toolchain)


def _bundled_with(toolchain: Toolchain) -> list[ExportKernel]:
    return [
        ExportKernel(
            name, file, arguments, is_nanoda=name == "nanoda", required=False, toolchain=toolchain
        )
        for name, (program, arguments) in _INDEPENDENT.items()
        if (file := toolchain.root / "bin" / program).is_file()
    ]


async def _named(entry: str, toolbox: Toolbox) -> list[Kernel]:
    kind, _, where = entry.partition("=")
    if kind == "lean" and where:
        toolchain = await _toolchain_named(where, toolbox)
        return [_kernel_of(toolchain, required=True), *_bundled_with(toolchain)]
    if kind == "nanoda" and where:
        return [ExportKernel("nanoda", require_program(where), is_nanoda=True)]
    if kind == "export" and where.strip():
        try:
            name, *arguments = [where] if find_program(where) else shlex.split(where)
        except ValueError as error:
            raise BadInput(f"Cannot certify with {entry!r}: {error}.") from None
        program = require_program(name)
        return [ExportKernel(program.name, program, tuple(arguments))]
    if kind == "comparator" and where:
        programs = _comparator_programs(require_program(where))
        if programs:
            return [Comparator(programs)]
        raise BadInput(
            "Comparator needs lean4export: put it on PATH, or name it in COMPARATOR_LEAN4EXPORT."
        )
    raise BadInput(
        f"Cannot certify with {entry!r}. Write lean=VERSION_OR_FOLDER, nanoda=PROGRAM, comparator=PROGRAM, "
        "'export=PROGRAM ARGUMENTS', newest, installed or none."
    )


async def _toolchain_named(name: str, toolbox: Toolbox) -> Toolchain:
    toolchain = find_toolchain(name, toolbox, Path.cwd())
    if toolchain:
        return toolchain
    release = Release.named(name)
    if release:
        return await ensure_release(release)
    raise BadInput(f"{name} is neither a version of Lean nor the folder of a toolchain.")


def find_program(name: str) -> Path | None:
    found = shutil.which(Path(name).expanduser().absolute() if "/" in name else name)
    if found:
        return Path(found).resolve()
    return None


def require_program(name: str) -> Path:
    program = find_program(name)
    if program:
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
    if exporter:
        return comparator, exporter
    return None
