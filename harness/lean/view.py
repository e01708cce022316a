"""The part of an environment that an attempt may see.

A project often holds other problems, recorded answers and reference proofs beside its library, and nothing in a
module says which it is. So an attempt gets the project's dependencies whole, and of the project's own modules only
those that its statement imports or that the user exposes.
"""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from harness.errors import BadInput
from harness.files import cache_folder, digest, drafting
from harness.lean.artifacts import PARTS, link_or_copy
from harness.lean.environment import Environment, Library
from harness.lean.source import file_module, module_file, read_header
from harness.sandbox import Mount
from harness.text_files import read_text


def visible_part(environment: Environment, imports: Iterable[str], exposed: Sequence[str] = ()) -> Environment:
    guarded = [library for library in environment.libraries if library.is_guarded]
    wanted = [*imports, *(module for prefix in exposed for module in _under(guarded, prefix))]
    needed = _closure(guarded, wanted)
    libraries = [
        _copy_of(lib, needed[lib], environment.digest) if lib.is_guarded else lib for lib in environment.libraries
    ]
    return replace(environment, libraries=tuple(libraries), whole=environment)


def source_mounts(environment: Environment) -> list[Mount]:
    """Mount each library's Lean sources under `/opt/source/N`, and nothing else of its checkout."""
    mounts = []
    for index, library in enumerate(environment.libraries):
        for root in sorted({entry.name.partition(".")[0] for entry in library.compiled.iterdir()}):
            for name in (root, f"{root}.lean"):
                if source := next((folder / name for folder in library.sources if (folder / name).exists()), None):
                    mounts.append(Mount(source, f"/opt/source/{index}/{name}"))
    return mounts


def _under(libraries: Sequence[Library], prefix: str) -> list[str]:
    path, modules = module_file(prefix, ""), []
    for library in libraries if path else ():
        files = [*library.compiled.glob(f"{path}.olean"), *(library.compiled / str(path)).rglob("*.olean")]
        modules += [file_module(file.relative_to(library.compiled).as_posix().removesuffix(".olean")) for file in files]
    if not modules:
        raise BadInput(f"--expose {prefix}: the project has built no module of that name or under it.")
    return modules


def _closure(libraries: Sequence[Library], modules: list[str]) -> dict[Library, dict[str, Path]]:
    """Return each guarded library's modules that are needed, as source files by path without a suffix."""
    needed: dict[Library, dict[str, Path]] = {library: {} for library in libraries}
    pending, seen = list(modules), set(modules)
    while pending:
        path = module_file(pending.pop(), "")
        library = next((each for each in libraries if path and (each.compiled / f"{path}.olean").is_file()), None)
        if path and library:
            if (source := library.source_of(f"{path}.lean")) is None:
                raise BadInput(f"Cannot find {path}.lean under {library.sources[0]}, so what it imports is unknown.")
            needed[library][path] = source
            pending += (new := set(read_header(read_text(source)).imports) - seen)
            seen |= new
    return needed


def _copy_of(library: Library, modules: dict[str, Path], whole: str) -> Library:
    folder = cache_folder() / "views" / digest([whole, str(library.compiled), sorted(modules)])[:32]
    with drafting(folder) as draft:
        if draft:
            for part in ("lib", "source"):
                (draft / part).mkdir()
            for path, source in modules.items():
                (copy := draft / "source" / f"{path}.lean").parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, copy)
                for suffix in PARTS:
                    if (compiled := library.compiled / f"{path}{suffix}").exists():
                        link_or_copy(compiled, draft / "lib" / f"{path}{suffix}")
    return Library(folder / "lib", (folder / "source",))
