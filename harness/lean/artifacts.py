"""Lake's artifact cache. A module that was built with it may have only a trace under `.lake/build`."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from harness.errors import BadInput
from harness.files import cache_folder, digest, drafting
from harness.lean.toolchain import Toolchain

PARTS = (".olean", ".olean.private", ".olean.server", ".ir", ".ir.sig", ".ilean")
"""The files of one compiled module."""


def cache_folders(toolchain: Toolchain, project: Path) -> list[Path]:
    """Return the places where Lake may keep its cache, in its own order."""
    system = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    chosen = [Path(named)] if (named := os.environ.get("LAKE_CACHE_DIR")) else []
    return [*chosen, toolchain.root / "lake/cache", system / "lake", project / ".lake/cache"]


def with_cached_artifacts(compiled: Path, caches: Sequence[Path]) -> Path:
    """Return `compiled` if it is whole, or else a folder of our own that has the missing files too."""
    files = {path: _in_a_cache(name, path, caches) for path, name in _missing(compiled)}
    if not files:
        return compiled
    own = (file for file in compiled.rglob("*") if file.name.endswith(PARTS))
    files = {file.relative_to(compiled).as_posix(): file for file in own} | files
    stamps = {path: (str(file), file.stat().st_mtime_ns) for path, file in files.items()}
    folder = cache_folder() / "views" / digest(stamps)[:32]
    with drafting(folder) as draft:
        if draft:
            for path, file in files.items():
                link_or_copy(file, draft / path)
    return folder


def link_or_copy(source: Path, target: Path) -> None:
    """Lean replaces a compiled file and never changes one, so a hard link keeps what was hashed."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source.resolve(), target)
    except OSError:
        shutil.copyfile(source, target)


def _missing(compiled: Path) -> Iterator[tuple[str, str]]:
    """Yield the path of each file that a trace lists and that is not there, with its name in the cache."""
    for folder, _, names in os.walk(compiled):
        present = set(names)
        for stem in (name.removesuffix(".trace") for name in names if name.endswith(".trace")):
            if f"{stem}.olean" in present:
                continue
            with suppress(ValueError, LookupError, TypeError):  # A module that failed to build lists no outputs.
                outputs = json.loads(Path(folder, f"{stem}.trace").read_bytes())["outputs"]
                for name in [*outputs["o"], *(outputs[key] for key in ("r", "rs") if key in outputs)]:
                    if (suffix := name[name.index(".") :]) in PARTS:
                        yield Path(folder, stem + suffix).relative_to(compiled).as_posix(), name


def _in_a_cache(name: str, path: str, caches: Sequence[Path]) -> Path:
    if found := next((file for cache in caches if (file := cache / "artifacts" / name).is_file()), None):
        return found
    raise BadInput(f"{path} was built into Lake's cache, and is not there. Set LAKE_CACHE_DIR, or run `lake build`.")
