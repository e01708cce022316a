"""Loading a library once, for many checks. docs/checking.md says what is shared and why that is sound.

All of it is made by our own programs, in a sandbox that holds the library and no submission. Every other
sandbox gets it read-only.
"""

import json
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.cache import Watch, replace_part
from harness.files import JsonObject, digest, scratch_folder
from harness.hashing import stamp_of
from harness.lean.checker.program import Program
from harness.lean.checker.snapshot import INDEX, WARM, Snapshot
from harness.lean.checker.warm_cache import Make, WarmCache
from harness.lean.environment import Environment
from harness.lean.source.scanner import read_header
from harness.sandbox import Limits, Mount, Sandbox, run
from harness.scans import Scans

LIBRARY = "library"
CHALLENGE_LIBRARY = "/challenge/lib"
NEVER = 0
AT_ONCE = 1
WHEN_REPEATED = 3
"""After how many requests an entry is made."""

_LIMITS = Limits(memory=32 * 2**30, disk=16 * 2**30)
_SECONDS = 1800
_LAYOUT = 2


@dataclass(frozen=True)
class Imports:
    """What a trusted process loads."""

    library: tuple[str, ...]
    challenge: tuple[str, ...] = ()
    """The challenge's own modules among them, and all of its modules that those import."""

    def request(self, warm: Path | None) -> JsonObject:
        return {
            "library": self.library,
            "challenge": self.challenge,
            "warm": WARM if warm else None,
        }


def warm_mounts(folder: Path | None) -> list[Mount]:
    if folder:
        return [Mount(folder, WARM)]
    return []


def shared_options(environment: Environment) -> dict[str, str]:
    """Return the options with which every header is loaded.

    Linters are off. They cost time, and a library's own would tell an agent of its house style after every edit.
    """
    no_linters = {"linter.all": "false", "linter.deprecated": "false"}
    return {**environment.raised.options, **environment.options, **no_linters}


@dataclass(frozen=True)
class Warm:
    """One view's warm state."""

    cache: WarmCache
    sandbox: Sandbox
    environment: Environment
    program: Program
    scans: Scans = field(default_factory=Scans)

    @asynccontextmanager
    async def header(
        self, text: str, *, after: int, statement: Path | None = None
    ) -> AsyncIterator[Snapshot | None]:
        """Hold a snapshot of Lean after the header `text`, which imports the library or a trusted `statement`."""
        if not self.program.has_an_elaborator:
            yield None
            return
        options = shared_options(self.environment)
        # Compiling need not give the same bytes twice, and a snapshot points into these very files.
        files = sorted(statement.rglob("*.olean*")) if statement else []
        compiled = [digest(file.read_bytes()) for file in files]

        async def make(folder: Path) -> bool:
            mounts = [
                self.program.mount,
                Mount(folder, WARM, writable=True),
                *([Mount(statement, CHALLENGE_LIBRARY)] if statement else []),
            ]
            box = self.environment.box(mounts, [CHALLENGE_LIBRARY], _LIMITS, WARM)
            request = Snapshot(folder, text, options, self.program).request()
            argv = [self.program.elaborator, "snapshot", json.dumps(request)]
            return (await run(self.sandbox, box, argv, seconds=_SECONDS)).ok

        key: list[object] = ["header", self.program.folder.name, text, options, compiled]
        async with self._entry(key, make, after) as folder:
            yield Snapshot(folder, text, options, self.program) if folder else None

    @asynccontextmanager
    async def with_index(self, snapshot: Snapshot) -> AsyncIterator[Snapshot]:
        """Hold the index of the lemmas in a snapshot of the library alone."""

        async def make(folder: Path) -> bool:
            mounts = [self.program.mount, *snapshot.mounts(), Mount(folder, "/out", writable=True)]
            box = self.environment.box(mounts, [], _LIMITS)
            request = json.dumps(snapshot.request())
            argv = [self.program.elaborator, "index", request, f"/out/{INDEX}"]
            return (await run(self.sandbox, box, argv, seconds=_SECONDS)).ok

        key: list[object] = ["index", self.program.folder.name, snapshot.header, snapshot.options]
        async with self._entry(key, make, AT_ONCE) as folder:
            yield replace(snapshot, index=folder)

    def library(
        self, modules: Collection[str], *, after: int
    ) -> AbstractAsyncContextManager[Path | None]:
        """Hold the verifier's table of the constants that `modules` import."""

        async def make(folder: Path) -> bool:
            request = {"modules": sorted(modules), "folder": WARM}
            return await self._run([Mount(folder, WARM, writable=True)], "store", request, _SECONDS)

        return self._entry(["library", self.program.folder.name, sorted(modules)], make, after)

    async def learn(
        self, library: Path, names: Sequence[str], *, replays: bool, seconds: float
    ) -> None:
        """Remember the axioms of these library constants, and with `replays`, that they replay from nothing."""
        with suppress(OSError), scratch_folder() as out:
            watch = self.watch()
            making = stamp_of((library / LIBRARY).stat())
            (out / "names").write_text("\n".join(names), errors="replace")
            request = {"folder": WARM, "out": "/out", "names": "/out/names", "replays": replays}
            if await self._run(
                [*warm_mounts(library), Mount(out, "/out", writable=True)],
                "learn",
                request,
                seconds,
            ):
                await watch.require_intact()
                if stamp_of((library / LIBRARY).stat()) != making:
                    return  # The entry was made again, and what was learnt points into the old one's files.
                # Of two that learn at once, one's work is lost.
                await replace_part(library, "memory", out / "memory")
                self.cache.trim()

    def can_load(self, text: str) -> bool:
        """Return whether this header imports nothing but the view's libraries."""
        return all(map(self.environment.provides, read_header(text).imports))

    def watch(self, *more: Path) -> Watch:
        """Start to watch the program and the libraries. Nothing is believed or kept unless they stay intact."""
        libraries = [library.folder for library in self.environment.libraries]
        return Watch(
            [self.program.folder, *libraries],
            self.environment.require_the_same_toolchain,
            self.scans,
            small_entries=more,
        )

    def entry(
        self, key: list[object], make: Make, after: int
    ) -> AbstractAsyncContextManager[Path | None]:
        """Hold an entry that is made from this view's libraries."""

        async def make_from_intact_files(folder: Path) -> bool:
            async with self.watch().over():
                return await make(folder)

        name = digest([_LAYOUT, self.environment.view_digest, key])[:32]
        return self.cache.entry(name, make_from_intact_files, after=after)

    def _entry(
        self, key: list[object], make: Make, after: int
    ) -> AbstractAsyncContextManager[Path | None]:
        if self.program.can_be_warm:
            return self.entry(key, make, after)
        return nullcontext()

    async def _run(
        self, mounts: list[Mount], command: str, request: Mapping[str, object], seconds: float
    ) -> bool:
        box = self.environment.box([self.program.mount, *mounts], [], _LIMITS)
        with self.program.invocation(box, command, request) as call:
            result = await run(self.sandbox, call.box, call.argv, seconds=seconds)
        return result.ok and "reason" not in json.loads(result.stdout)
