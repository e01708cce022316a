"""The steps of a check that a forked child can do. Each gives None where it must be done in a fresh sandbox instead.

The elaborator and the verifier have separate parents, so the verifier's never runs a library's code.
"""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.files import scratch_folder, write_files
from harness.hashing import stamp_of
from harness.lean.checker.challenge import Challenge
from harness.lean.checker.parents import ParentKind, Parents, Step
from harness.lean.checker.parts import PartSizes
from harness.lean.checker.program import TOOLS
from harness.lean.checker.receipt import CheckLimits
from harness.lean.checker.snapshot import SNAPSHOT, Snapshot
from harness.lean.checker.warm import (
    CHALLENGE_LIBRARY,
    LIBRARY,
    Imports,
    Warm,
    warm_mounts,
)
from harness.lean.source.headers import plain_header
from harness.lean.source.scanner import Sources, read_header
from harness.sandbox import Completed
from harness.sandbox.run import MAX_OUTPUT

_LONGEST_EXPORT = 16 * 2**20
"""A longer one gains little from forking, and a child cannot report its progress."""


@dataclass(frozen=True)
class Forking:
    parents: Parents
    warm: Warm
    limits: CheckLimits
    part_sizes: PartSizes = field(default_factory=PartSizes)

    async def compile(
        self,
        sources: Sources,
        snapshot: Snapshot | None,
        options: Mapping[str, str],
        export: Path,
        challenge: Challenge | None = None,
    ) -> Completed | None:
        """Untrusted. Compile one module, and export its answers to `challenge` or else all of it.

        The result is as `lean`'s.
        """
        header = plain_header(sources.text)
        if len(sources.files) > 1 or snapshot is None or header is None:
            return None
        imported = None
        if challenge and read_header(header).imports == (challenge.sources.root,):
            if not challenge.is_trusted:
                return None  # A parent is not confined, so it reads no stranger's module.
            imported = challenge
        elif header != snapshot.header:
            return None
        parent = {
            "snapshot": snapshot.request(),
            "header": header,
            "mostBytesInAFile": self.limits.export,
        }
        argv = [self.warm.program.elaborator, "serve", json.dumps(parent)]
        own_options = sources.options.get(sources.root_file, {})
        request = {
            "module": sources.root,
            "path": f"./{sources.root_file}",
            "options": list({**snapshot.options, **own_options, **options}.items()),
            "theorems": challenge.theorems if challenge else None,
            "holes": challenge.also_exported if challenge else [],
            "termsInAPart": self.part_sizes.terms,
        }
        with scratch_folder() as scratch:
            write_files(scratch, {"source": sources.text})
            step = Step(request, submission=scratch / "source", exported=export)
            result = await self._run(snapshot.folder / SNAPSHOT, argv, step, imported)
        if result and not result.exceeded and export.stat().st_size == 0:
            return replace(result, status=1)
        return result

    async def scratch(
        self, path: str, text: str, snapshot: Snapshot | None, challenge: Challenge, seconds: float
    ) -> Completed | None:
        """Compile a throwaway file that may import `challenge` and our tools. Only its messages come back."""
        warm = self.warm
        header = plain_header(text)
        if snapshot is None or header is None or not warm.can_load(snapshot.header):
            return None
        if not challenge.is_trusted:
            return None  # A child reads compiled modules before it is confined.
        try:
            stamps = [stamp_of(file.stat()) for file in snapshot.files]
        except FileNotFoundError:
            return None
        mounts = [warm.program.mount, warm.program.tools_mount, *snapshot.mounts()]
        box = warm.environment.box(mounts, [TOOLS], self.limits.sandbox)
        parent = {"snapshot": snapshot.request(), "mostBytesInAFile": MAX_OUTPUT}
        argv = [warm.program.elaborator, "serve-scratch", json.dumps(parent)]
        kind = ParentKind(box, argv, loads=[stamps, warm.watch().identities])
        request = {"path": path, "options": list(snapshot.options.items())}
        with scratch_folder() as scratch:
            trusted = scratch / "trusted"
            shutil.copytree(challenge.folder / "lib", trusted)
            write_files(scratch, {"source": text, "trusted/header": header})
            step = Step(request, submission=scratch / "source", seconds=seconds, trusted=trusted)
            return await self.parents.run(warm.sandbox, kind, step)

    async def describe(self, library: Path, statement: Path) -> Completed | None:
        return await self._ask_the_verifier(library, Step(None, statement=statement))

    async def verify(
        self,
        library: Path,
        request: Mapping[str, object],
        *,
        challenge: Challenge,
        imports: Imports,
        export: Path,
        seconds: float,
    ) -> Completed | None:
        if export.stat().st_size > _LONGEST_EXPORT:
            return None
        step = Step(request, statement=challenge.exported, submission=export, seconds=seconds)
        if challenge.exported:
            return await self._ask_the_verifier(library, step)
        if challenge.is_trusted:
            return await self._ask_the_verifier(library, step, challenge, imports.challenge)
        return None  # A child reads compiled modules before it is confined.

    async def _ask_the_verifier(
        self,
        library: Path,
        step: Step,
        challenge: Challenge | None = None,
        imported: tuple[str, ...] = (),
    ) -> Completed | None:
        """`imported` are the modules of the trusted `challenge` that the submission imports."""
        parent = {
            "imports": Imports(library=(), challenge=imported).request(library),
            "challenge": challenge.sources.root if challenge else None,
            "mostBytesInAFile": MAX_OUTPUT,
        }
        argv = self.warm.program.argv("serve", parent)
        return await self._run(library / LIBRARY, argv, step, challenge)

    async def _run(
        self, loaded: Path, argv: Sequence[str], step: Step, challenge: Challenge | None
    ) -> Completed | None:
        """`loaded` is the file of a warm entry that the parent maps. With `challenge`, it serves that one alone."""
        warm = self.warm
        try:
            stamp = stamp_of(loaded.stat())
        except FileNotFoundError:
            return None
        mounts = [warm.program.mount, *warm_mounts(loaded.parent)]
        if challenge:
            box = warm.environment.box(
                [*mounts, challenge.mount], [CHALLENGE_LIBRARY], self.limits.sandbox
            )
            watch = warm.watch(challenge.folder)
        else:
            box = warm.environment.box(mounts, [], self.limits.sandbox)
            watch = warm.watch()
        kind = ParentKind(box, argv, loads=[stamp, watch.identities])
        return await self.parents.run(warm.sandbox, kind, step)
