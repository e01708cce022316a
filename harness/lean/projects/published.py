"""Taking Mathlib's published build, without giving the project's code a network.

Mathlib's own tool knows which files it needs and where they go, so it is run in the sandbox. Its `curl` there is ours,
which only writes down each address and hands over files that are already on disk. We download those addresses that
belong to a known build cache, and run the tool again, until it asks for nothing new.
"""

import asyncio
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harness.files import digest, scratch_folder
from harness.lean.projects.lake import Lake
from harness.lean.projects.packages import Workspace
from harness.lean.toolchain import Toolchain
from harness.progress import Progress, announce
from harness.sandbox import Mount
from harness.sandbox.folder import read_under

_CACHES = (
    "https://cache.mathlib.org/",
    "https://devcache.mathlib.org/",
    "https://lakecache.blob.core.windows.net/",
    "https://mathlib4.lean-cache.cloud/",
    # Before Lean bundled `leantar`, the tool fetched it.
    "https://github.com/digama0/leangz/releases/download/",
)
_MIRROR_VARIABLES = ("MATHLIB_CACHE_GET_URL", "MATHLIB_CACHE_BASE_URL")
"""Mathlib's own names for a mirror of its cache."""
_PLAIN_PATH = re.compile(r"(?:[\w+-][\w.+-]*/)*[\w+-][\w.+-]*", re.ASCII)
_MOST_ROUNDS = 6
_MOST_REQUEST_BYTES = 2**25
_AT_ONCE = 32


def mirrors() -> dict[str, str]:
    return {
        name: os.environ[name].rstrip("/") for name in _MIRROR_VARIABLES if os.environ.get(name)
    }


def can_take_published_build(workspace: Workspace, toolchain: Toolchain) -> bool:
    """Mathlib publishes builds only for Lean's official toolchains. A user's own mirror may have others."""
    return workspace.mathlib is not None and (toolchain.toolbox is None or bool(mirrors()))


async def take_published_build(lake: Lake, folder: Path) -> None:
    """Put into the build whatever the caches have. `folder` keeps the downloads, in case this is interrupted."""
    downloads = folder / "downloads"
    unpacked = folder / "unpacked"
    for each in (downloads, unpacked):
        each.mkdir(parents=True, exist_ok=True)
    allowed = _allowed_prefixes(lake.workspace)
    tried: set[str] = set()
    announce("Asking Mathlib's cache which files it has.")
    for _ in range(_MOST_ROUNDS):
        with scratch_folder() as requests:
            (requests / "urls").touch()
            mounts = [
                Mount(downloads, "/opt/downloads"),
                Mount(requests, "/opt/requests", writable=True),
                Mount(unpacked, "/opt/mathlib-cache", writable=True),
            ]
            variables = {"MATHLIB_CACHE_DIR": "/opt/mathlib-cache", **mirrors()}
            tool = replace(lake, mounts=[*lake.mounts, *mounts], variables=variables)
            result = await tool.run(["exe", "cache", "get"], "Unpacking Mathlib's published build")
            asked = (
                read_under(requests, "urls", _MOST_REQUEST_BYTES).decode(errors="replace").split()
            )
        new = [
            url for url in dict.fromkeys(asked) if url not in tried and _is_allowed(url, allowed)
        ]
        tried.update(new)
        if not await _download_all(new, downloads):
            break
    if not result.succeeded:
        announce("Mathlib's cache could not be used in full, so the rest is built here.")


def _allowed_prefixes(workspace: Workspace) -> list[str]:
    """A dependency may also publish its own build, as a release of its repository."""
    urls = [
        each.dependency.url
        for each in workspace.packages
        if each.dependency and each.dependency.url
    ]
    releases = [
        f"{url.removesuffix('.git')}/releases/download/" for url in urls if url.startswith("http")
    ]
    return [*_CACHES, *releases, *(f"{mirror}/" for mirror in mirrors().values())]


def _is_allowed(url: str, prefixes: Sequence[str]) -> bool:
    return any(
        url.startswith(prefix) and _PLAIN_PATH.fullmatch(url.removeprefix(prefix))
        for prefix in prefixes
    )


async def _download_all(urls: Sequence[str], folder: Path) -> int:
    """Return how many files were found. A module's archive may have several places, the most trusted first."""
    from harness.downloads import download, open_session

    places: dict[str, list[str]] = {}
    for url in urls:
        places.setdefault(url.rpartition("/")[2] if url.endswith(".ltar") else url, []).append(url)
    pending = list(places.values())
    found = 0

    async def work() -> None:
        nonlocal found
        while pending:
            for url in pending.pop():
                if await download(session, url, folder / digest(url.encode())):
                    found += 1
                    break
            progress.update(f"{found:,} of {len(places):,} files")

    with Progress("Downloading Mathlib's published build") as progress:
        async with open_session() as session:
            workers = [asyncio.create_task(work()) for _ in range(_AT_ONCE)]
            try:
                await asyncio.gather(*workers)
            finally:
                for worker in workers:
                    worker.cancel()
                await asyncio.gather(*workers, return_exceptions=True)
    if places:
        announce(
            f"Downloaded {found:,} of the {len(places):,} files that Mathlib's cache was asked for."
        )
    return found
