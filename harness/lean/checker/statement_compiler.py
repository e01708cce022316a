"""Compiling a problem's file. A trusted one is compiled once and kept."""

import asyncio
import json
import re
import shutil
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from harness.cache import async_cached_folder
from harness.errors import BadInput
from harness.files import digest, remove_tree, scratch_folder, write_files
from harness.inputs.quantities import show_duration
from harness.lean.checker.challenge import EXPORTED, Challenge, Theorem, is_stated_disproof
from harness.lean.checker.compile import Compiler, show_errors
from harness.lean.checker.forking import Forking
from harness.lean.checker.receipt import CheckLimits, NotAccepted, Reason, StatementUndecided
from harness.lean.checker.warm import (
    AT_ONCE,
    CHALLENGE_LIBRARY,
    NEVER,
    WHEN_REPEATED,
    Warm,
    warm_mounts,
)
from harness.lean.checker.warm_cache import discard
from harness.lean.environment import Environment
from harness.lean.source.headers import plain_header
from harness.lean.source.scanner import Sources, blank_comments, join_name, read_header, split_name
from harness.sandbox import Completed, Mount, run_again_if_killed

_STATED_DISPROOF = re.compile(
    r"(?:@\[[^\]]*\]\s*)*(?:(?:private|protected|public)\s+)*(?:theorem|lemma)\s+\S+\.disproof\b.*?\bsorry\b",
    re.DOTALL,
)
_LAYOUT = 3
_MOST_TO_REWRITE = 8000
"""Hiding the targets can take quadratic time, so a stranger's statement of more characters is left as it is."""


@dataclass(frozen=True)
class StatementCompiler:
    """The caller holds one of `slots`, and watches the cache if the statement is a stranger's.

    `origin` is the file's name in messages.
    """

    warm: Warm
    limits: CheckLimits
    slots: asyncio.Semaphore
    sources: Sources
    origin: str

    async def kept(self, cache: Path) -> Challenge:
        """Compile a trusted statement into the cache, or find it there."""
        key = digest(
            [
                _LAYOUT,
                self.warm.environment.view_digest,
                self.warm.program.folder.name,
                self.sources.digest,
            ]
        )
        folder = cache / key[:32]
        async with async_cached_folder(folder) as draft:
            if draft:
                async with self.warm.watch().over():
                    await self._build(draft, is_trusted=True, is_imported=True)
        return self._read(folder)

    async def untrusted(self, folder: Path, *, is_imported: bool) -> Challenge:
        """Compile a stranger's statement into a folder of its own. `is_imported` says if a proof will import it."""
        await self._build(folder, is_trusted=False, is_imported=is_imported)
        return replace(self._read(folder), is_trusted=False)

    async def described(self, folder: Path) -> Challenge:
        """Read a stranger's statement that the caller has compiled into `lib` in this folder."""
        await self._describe(folder, library=None)
        return replace(self._read(folder), is_trusted=False)

    async def exported(self, folder: Path, forking: Forking) -> Challenge | None:
        """Have forked children compile and describe a stranger's statement, or return None if they cannot.

        They also leave a statement with an error to `untrusted`, which says what is wrong with it.
        """
        sources = self.sources
        header = plain_header(sources.text)
        if header is None or len(sources.files) > 1:
            return None
        if sources.root in read_header(sources.text).imports:
            return None  # That is a cycle, though the library may have a module of that name.
        export = folder / EXPORTED
        async with (
            self.warm.header(header, after=NEVER) as snapshot,
            self.warm.library(sources.outside_imports(), after=NEVER) as library,
        ):
            if not snapshot or not library:
                return None
            async with self._time_limit():
                compiled = await forking.compile(sources, snapshot, self._options, export)
                if compiled is None or not compiled.ok:
                    return None
                described = await forking.describe(library, export)
        if described is None or not described.ok or "theorems" not in json.loads(described.stdout):
            return None
        (folder / "facts.json").write_text(described.stdout, encoding="utf-8")
        return replace(self._read(folder), is_trusted=False, exported=export)

    @asynccontextmanager
    async def _time_limit(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self.limits.seconds):
                yield
        except TimeoutError:
            raise StatementUndecided(
                Reason.TIME_LIMIT,
                f"{self.origin} did not compile within {show_duration(self.limits.seconds)}.",
            ) from None

    def _read(self, folder: Path) -> Challenge:
        facts = json.loads((folder / "facts.json").read_bytes())
        declared = {
            each["name"]: Theorem(**each)
            for each in sorted(facts["theorems"], key=lambda each: each["name"])
        }
        return Challenge(
            self.sources, folder, declared, facts["definitions"], facts["private_definitions"]
        )

    async def _build(self, folder: Path, *, is_trusted: bool, is_imported: bool) -> None:
        sources = self.sources
        environment = self.warm.environment
        after = AT_ONCE if is_trusted else WHEN_REPEATED
        _refuse_unusable(environment, sources, self.origin)
        write_files(folder / "source", sources.files)
        async with AsyncExitStack() as held:
            snapshots = {}
            header = plain_header(sources.text)
            if header is not None and len(sources.files) == 1:
                snapshot = await held.enter_async_context(self.warm.header(header, after=after))
                if snapshot:
                    snapshots[sources.root_file] = snapshot
            library = await held.enter_async_context(
                self.warm.library(sources.outside_imports(), after=after)
            )
            compiler = Compiler(
                self.warm.sandbox, environment, self.limits, self.slots, snapshots=snapshots
            )
            try:
                async with self._time_limit():
                    await compiler.compile(sources, folder / "lib", self._options)
                    await self._describe(folder, library)
                    if is_imported and (is_trusted or len(sources.text) <= _MOST_TO_REWRITE):
                        await self._hide_targets(compiler, folder, is_trusted)
            except NotAccepted as failure:
                if failure.reason is not Reason.COMPILE_ERROR:
                    raise StatementUndecided.after(failure, self.origin) from None
                is_in_the_root = all(each.file == sources.root_file for each in failure.diagnostics)
                if is_in_the_root:
                    errors = show_errors(failure.diagnostics, self.origin)
                else:
                    errors = str(failure)
                raise BadInput(f"The statement does not compile:\n{errors}") from None

    @property
    def _options(self) -> dict[str, str]:
        return statement_options(self.warm.environment)

    async def _describe(self, folder: Path, library: Path | None) -> None:
        warm = self.warm
        imports = Challenge(self.sources, folder, {}, [], []).imports

        async def describe(entry: Path | None) -> Completed:
            mounts = [
                warm.program.mount,
                Mount(folder / "lib", CHALLENGE_LIBRARY),
                *warm_mounts(entry),
            ]
            argv = warm.program.argv(
                "describe", {"module": self.sources.root, "imports": imports.request(entry)}
            )
            box = warm.environment.box(mounts, [CHALLENGE_LIBRARY], self.limits.sandbox)
            return await run_again_if_killed(warm.sandbox, box, argv)

        described = await describe(library)
        if (
            library
            and described.status != 0
            and not described.exceeded
            and (described := await describe(None)).ok
        ):
            discard(library)
        if not described.ok or "theorems" not in json.loads(described.stdout):
            raise NotAccepted(
                Reason.CHECKER_FAULT,
                f"{described.stdout}{described.stderr}{described.exceeded or ''}",
            )
        (folder / "facts.json").write_text(described.stdout, encoding="utf-8")

    async def _hide_targets(self, compiler: Compiler, folder: Path, is_trusted: bool) -> None:
        """A file whose later proofs need the attributes stays as it was: a proof that then uses `sorry` is rejected."""
        sources = self.sources
        unfinished = [
            theorem.name for theorem in self._read(folder).declared.values() if theorem.unfinished
        ]
        hidden = replace(
            sources, files=sources.files | {sources.root_file: _hide(sources.text, unfinished)}
        )
        with scratch_folder() as second:
            done: set[str] = set()
            if is_trusted:
                shutil.copytree(folder / "lib", second / "lib")
                done = sources.imports().keys() - {sources.root}
            try:
                await compiler.compile(hidden, second / "lib", self._options, done)
            except NotAccepted as failure:
                if failure.reason is Reason.COMPILE_ERROR:
                    return
                raise
            remove_tree(folder / "lib")
            (second / "lib").rename(folder / "lib")


def statement_options(environment: Environment) -> dict[str, str]:
    if environment.project:
        return {}
    return {"autoImplicit": "false"}


def _refuse_unusable(environment: Environment, sources: Sources, origin: str) -> None:
    if read_header(sources.text).is_prelude:
        raise BadInput(
            f"{origin} starts with `prelude`. Statements must rest on Lean's own `Init`."
        )
    hint = "" if environment.project else " Give its Lake project with --project."
    require_imports(environment, sources, origin, hint)


def require_imports(environment: Environment, sources: Sources, origin: str, hint: str) -> None:
    """Raise `BadInput`, ending in `hint`, if the environment lacks a module that the sources import."""
    for module in sources.outside_imports():
        if not environment.provides(module):
            raise BadInput(f"{origin} imports {module}, which is not in the environment.{hint}")


def _hide(text: str, theorems: list[str]) -> str:
    """Keep `exact?`, `simp` and `grind` from closing a goal with the unproved theorem itself."""
    if any(is_stated_disproof(name, theorems) for name in theorems):
        # The name must be free for the answer.
        theorems = [name for name in theorems if not is_stated_disproof(name, theorems)]
        # A docstring cannot be left without its theorem.
        text = blank_comments(text, keep_strings=True)
        text = _STATED_DISPROOF.sub("", text)
    for name in theorems:
        last = rf"(?:\S+\.)?«?{re.escape(split_name(name)[-1])}»?(?![\w'.!?])"
        declared = rf"@\[([^\]]*)\](?=\s*(?:(?:private|protected|public|nonrec)\s+)*(?:theorem|lemma)\s+{last})"
        for found in reversed(list(re.finditer(declared, blank_comments(text)))):
            listed = text[found.start(1) : found.end(1)].split(",")
            kept = ",".join(entry for entry in listed if not re.match(r"\s*(simp|grind)\b", entry))
            text = text[: found.start()] + (f"@[{kept}]" if kept else "") + text[found.end() :]
        text = re.sub(rf"(?m)^attribute\s*\[\s*(?:simp|grind)\b[^\],]*\]\s*{last}[ \t]*$", "", text)
    note = 'deprecated "This is the unproved statement: a proof cannot use it." (since := "")'
    return text + "".join(
        f"\nattribute [{note}] _root_.{join_name(split_name(name))}\n" for name in theorems
    )
