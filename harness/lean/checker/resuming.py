"""Going on with the build of an interrupted check.

The build began from nothing, and has only ever seen these very sources. So it is one build with a pause in it, and a
proof may be certified from it. Its modules are untrusted like any others. The list of the parts that the kernel has
accepted is believed, like the rest of the cache, and no sandbox sees it.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from harness.cache import remove_entry, trim
from harness.files import JsonObject, cache_folder, digest, json_lines, replace_file
from harness.inputs.quantities import show_count
from harness.lean.checker.build_memory import BuildMemory
from harness.lean.checker.compile import CompiledModule
from harness.lean.source.scanner import Sources
from harness.locks import try_lock
from harness.progress import announce
from harness.sandbox.folder import walk

FOLDER = "unfinished-checks"


@dataclass(kw_only=True)
class ResumableBuild(BuildMemory):
    """Beside `folder` lies a journal. It has a line for each compiled module, with the hashes of its files."""

    key: str
    """The hash of all that the modules are compiled from."""
    _modules: set[str] = field(default_factory=set)
    _was_used: bool = False

    @property
    def _journal(self) -> Path:
        return self.folder.with_name("journal.jsonl")

    @property
    def _parts_file(self) -> Path:
        return self.folder.with_name("passed-parts")

    @property
    def compiled(self) -> set[str]:
        return set(self._modules)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """A check is started again only after damage to the cache, so a second use begins from nothing."""
        if self._was_used:
            self.forget()
        self._was_used = True
        self._recover()
        if self._modules:
            announce(f"Going on with {show_count(len(self._modules), 'module')} already compiled.")
        yield

    def start(self, sources: Sources) -> set[str]:
        """Return no module, since none is left from other sources."""
        return set()

    def note_compiled(self, module: CompiledModule) -> None:
        hashes = {name: _hash_of(self.folder / name) for name in module.files}
        with self._journal.open("a", encoding="utf-8") as journal:
            journal.write(json_lines([{"key": self.key, "module": module.name, "files": hashes}]))
        self._modules.add(module.name)

    def passed_parts(self, *, to_certify: bool) -> set[str]:
        """A damaged hash is that of no part."""
        with suppress(OSError):
            return set(self._parts_file.read_text("ascii", errors="replace").split())
        return set()

    def note_passed(self, parts: set[str]) -> None:
        with suppress(OSError):  # The earlier list still holds.
            replace_file(self._parts_file, "\n".join(parts).encode())

    def forget(self) -> None:
        remove_entry(self.folder.parent)
        self._modules.clear()

    def _recover(self) -> None:
        """Take the build back to the last point at which the journal and the files agree."""
        lines = self._intact_lines()
        if not lines:
            self.forget()
        self.folder.mkdir(parents=True, exist_ok=True)
        kept = {name for line in lines for name in line["files"]}
        for entry in walk(self.folder):
            if not entry.is_folder and entry.path not in kept:
                (self.folder / entry.path).unlink()
        self._journal.write_text(json_lines(lines), encoding="utf-8")
        self._modules = {line["module"] for line in lines}

    def _intact_lines(self) -> list[JsonObject]:
        """A module's line comes after those of its imports, so any start of the journal is a build."""
        lines: list[JsonObject] = []
        with suppress(OSError, ValueError, LookupError, TypeError):
            for text in self._journal.read_bytes().splitlines():
                line = json.loads(text)
                hashes = {name: _hash_of(self.folder / name) for name in line["files"]}
                if line != {"key": self.key, "module": line["module"], "files": hashes}:
                    break
                lines.append(line)
        return lines


@contextmanager
def resumable_build(submission: Path, key: str) -> Iterator[ResumableBuild | None]:
    """Give the one build that is kept for this path until it is forgotten, or None if another check has it."""
    entry = cache_folder() / FOLDER / digest(str(submission.resolve()))[:32]
    entry.parent.mkdir(parents=True, exist_ok=True)
    trim(entry.parent)
    with entry.with_suffix(".lock").open("w") as lock:
        if try_lock(lock.fileno()):
            yield ResumableBuild(entry / "build", key=key)
        else:
            yield None


def _hash_of(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
