"""Choosing the snapshot from which each file is compiled, and when one is worth making."""

from collections import Counter
from contextlib import AbstractAsyncContextManager, AsyncExitStack, nullcontext
from dataclasses import dataclass
from functools import cached_property

from harness.lean.checker.challenge import Challenge
from harness.lean.checker.snapshot import Snapshot
from harness.lean.checker.warm import AT_ONCE, WHEN_REPEATED, Warm
from harness.lean.source.headers import LibraryHeaders, plain_header
from harness.lean.source.module_headers import ModuleHeaders
from harness.lean.source.scanner import Sources, join_name, read_header, split_name

_MOST_SNAPSHOTS = 4


@dataclass(frozen=True)
class Snapshots:
    """The snapshots for files that may import `challenge`. Each lasts as long as the stack that it is `held` in."""

    warm: Warm
    challenge: Challenge
    is_shared: bool
    """Whether later processes will find what is made now."""

    async def for_text(self, text: str, held: AsyncExitStack) -> Snapshot | None:
        sources = Sources("Solution", {"Solution.lean": text})
        return (await self.for_files(sources, held)).get(sources.root_file)

    async def for_searching(self, text: str, held: AsyncExitStack) -> Snapshot | None:
        """Return the snapshot for a file that is no part of a check, with the index of its library's lemmas."""
        snapshot = await self.for_text(text, held)
        if snapshot is None or not self.warm.can_load(snapshot.header):
            return snapshot
        return await held.enter_async_context(self.warm.with_index(snapshot))

    async def for_files(self, sources: Sources, held: AsyncExitStack) -> dict[str, Snapshot]:
        """Return a snapshot for each file that can have one, by its path."""
        headers = self._headers(sources)
        snapshots: dict[str, Snapshot] = {}
        commonest = Counter(headers.values()).most_common(_MOST_SNAPSHOTS)
        for rank, (header, uses) in enumerate(commonest):
            is_repeated = rank == 0 and uses >= WHEN_REPEATED
            snapshot = await held.enter_async_context(self._snapshot(header, is_repeated))
            if snapshot:
                snapshots |= {path: snapshot for path in headers if headers[path] == header}
        return snapshots

    def _headers(self, sources: Sources) -> dict[str, str]:
        stated = self.challenge.sources
        own = {**stated.imports(), **sources.imports()}
        library_headers = LibraryHeaders(own)
        module_headers = ModuleHeaders({**stated.files, **sources.files})
        # Own modules hide all of the library's under the same root, which a snapshot may have loaded.
        roots = {join_name(split_name(module)[:1]) for module in own}
        hides_the_library = any(map(self.warm.environment.has_root, roots))
        headers = {}
        for path, text in sources.files.items():
            imports = read_header(text).imports
            header = None
            if not hides_the_library or own.keys().isdisjoint(imports):
                header = library_headers.of(text)
            if header and not hides_the_library and self._only_adds_to_the_statements(header):
                header = self._beneath_the_statement
            if header is None and imports == (stated.root,):
                header = plain_header(text)
            if header is None and not hides_the_library:
                header = module_headers.of(text)
            if header is not None:
                headers[path] = header
        return headers

    @cached_property
    def _beneath_the_statement(self) -> str | None:
        stated = self.challenge.sources
        return LibraryHeaders(stated.imports()).of(f"import {stated.root}")

    def _only_adds_to_the_statements(self, header: str) -> bool:
        """Such a header seldom adds much, so it is not worth a snapshot of its own."""
        beneath = self._beneath_the_statement
        return bool(self.challenge.is_trusted and beneath and header.startswith(f"{beneath}\n"))

    def _snapshot(
        self, header: str, is_repeated: bool
    ) -> AbstractAsyncContextManager[Snapshot | None]:
        """`is_repeated` says that enough of the files share it to make it at once."""
        challenge = self.challenge
        stated = challenge.sources
        is_expected = challenge.is_trusted and self.is_shared
        if stated.root in read_header(header).imports:
            # Without a library, a snapshot for each problem would cost more than it saves.
            if is_expected and challenge.imports.library:
                return self.warm.header(header, after=AT_ONCE, statement=challenge.folder / "lib")
            return nullcontext()
        if not self.warm.can_load(header):
            return nullcontext()
        usual = (plain_header(stated.text), self._beneath_the_statement)
        is_usual = is_expected and header in usual
        after = AT_ONCE if is_usual or is_repeated else WHEN_REPEATED
        return self.warm.header(header, after=after)
