"""Finding the header whose snapshot a file can be compiled from."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from harness.lean.source.scanner import blank_top, read_header

_PLAIN = re.compile(r"[A-Za-z0-9_.' \n]*")
_READS_ON = re.compile(r"\s*(?:(?:public|private|meta)\s+)*(?:import|module|prelude|in)\b")
_LONGEST = 30_000
"""A header is passed twice in one argument, which Linux limits to 128 KB."""
_MOST_IMPORTS = 200
"""Any further ones are imported over the snapshot."""


def plain_header(source: str) -> str | None:
    """Return a file's header without comments or spare space, or None if Lean might read it in another way."""
    header = read_header(source)
    code = blank_top(source)
    written = source[: header.end]
    blanked = code[: header.end]
    is_plain = _PLAIN.fullmatch(blanked) and "/--" not in written and "/-!" not in written
    is_set_apart = not header.end or source[header.end : header.end + 1] in ("", " ", "\n")
    if header.is_prelude or not is_plain or not is_set_apart or _READS_ON.match(code, header.end):
        return None
    text = "\n".join(" ".join(line.split()) for line in blanked.split("\n") if line.strip())
    return text if len(text) <= _LONGEST else None


class LibraryHeaders:
    """Headers for what Lean loads of the library before it has loaded any of some `own` modules.

    Importing the rest over such a header keeps the order in which Lean would load them all.
    """

    def __init__(self, own: Mapping[str, Sequence[str]]) -> None:
        """`own` gives each module's imports."""
        self._beneath: dict[str, Sequence[str]] = dict.fromkeys(own, ())
        with suppress(CycleError):  # Compiling reports a cycle.
            for module in TopologicalSorter(own).static_order():
                if module in own:
                    self._beneath[module] = self._loaded_first(own[module])

    def of(self, source: str) -> str | None:
        """Return None for a `module` that imports an own module. It sees its imports only in part."""
        text = plain_header(source)
        header = read_header(source)
        if text is None or self._beneath.keys().isdisjoint(header.imports):
            return text
        if header.is_module:
            return None
        loaded = self._loaded_first(header.imports)
        return plain_header("\n".join(f"import {module}" for module in loaded))

    def _loaded_first(self, imports: Sequence[str]) -> list[str]:
        loaded: list[str] = []
        for module in imports:
            if module in self._beneath:
                loaded += self._beneath[module]
                break
            loaded.append(module)
        return list(dict.fromkeys(loaded))[:_MOST_IMPORTS]
