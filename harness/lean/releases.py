"""Installing Lean's official releases into our cache. Each download is checked against its published SHA-256."""

import asyncio
import hashlib
import os
import platform
import re
import shutil
import tarfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import zstandard

from harness.cache import async_cached_folder, read_value, write_value
from harness.errors import BadInput, SetupFault
from harness.files import JsonObject, cache_folder
from harness.inputs.quantities import show_size
from harness.lean.toolchain import Release, Toolchain, installed_release, version_key
from harness.progress import Progress, announce

VARIABLE = "ERDOS_LEAN_RELEASES"
_GITHUB = "https://api.github.com"
_PLATFORMS = {
    "x86_64": "linux",
    "AMD64": "linux",
    "aarch64": "linux_aarch64",
    "arm64": "linux_aarch64",
}
_UNPACKED_PER_BYTE = 6
"""Lean 4.35 is 0.6 GB as an archive, and 3 GB on disk."""
_SECONDS_BETWEEN_LOOKS = 86_400


@dataclass(frozen=True)
class _Archive:
    url: str
    size: int
    sha256: str


def releases_host() -> str | None:
    """Return the address of GitHub's API or of a mirror, or None if the user has switched downloads off."""
    chosen = os.environ.get(VARIABLE) or _GITHUB
    if chosen == "none":
        return None
    return chosen.rstrip("/")


async def ensure_release(release: Release) -> Toolchain:
    """Return the release, from elan's folder or from ours, and download it first if need be."""
    toolchain = installed_release(release)
    if toolchain:
        return toolchain
    async with async_cached_folder(release.folder) as draft:
        if draft:
            await _install(release, draft)
    return Toolchain(release.folder, Toolchain.version_at(release.folder) or release.version)


async def ensure_newest_release(*, look_again: bool = False) -> Toolchain:
    """Return the newest stable release. The host is asked at most once a day, also after it could not be reached."""
    file = cache_folder() / "newest-lean.json"
    known = read_value(file)
    is_due = (
        not known
        or known["host"] != releases_host()
        or time.time() - known["at"] > _SECONDS_BETWEEN_LOOKS
    )
    if known and not is_due and not look_again:
        if known["fault"] and known["host"] is None:
            raise SetupFault(known["fault"])
        if known["fault"]:
            raise SetupFault(
                f"{known['fault']} It is tried again after a day, or by `erdos doctor --install`."
            )
        toolchain = installed_release(Release(known["tag"]))
        if toolchain:
            return toolchain
    outcome = {"host": releases_host(), "at": time.time(), "tag": None, "fault": None}
    try:
        release = await _newest()
        toolchain = await ensure_release(release)
    except (SetupFault, BadInput, OSError) as fault:
        first_line = str(fault).partition("\n")[0]
        with suppress(OSError):
            write_value(file, outcome | {"fault": first_line})
        raise SetupFault(first_line) from None
    write_value(file, outcome | {"tag": release.tag})
    return toolchain


async def _newest() -> Release:
    """GitHub's `latest` may be a late patch of an older line, so the versions are compared."""
    listed = await _ask("leanprover/lean4/releases?per_page=40")
    try:
        tags = [each["tag_name"] for each in listed if not each["prerelease"] and _archive_in(each)]
        return Release(max((tag for tag in tags if re.fullmatch(r"v[\d.]+", tag)), key=version_key))
    except (LookupError, TypeError, ValueError):
        raise SetupFault(f"{releases_host()} lists no release of Lean for this machine.") from None


async def _ask(path: str) -> Any:
    """Return what the API says, or None if it has nothing at this path."""
    host = releases_host()
    if host is None:
        raise SetupFault(f"Downloads of Lean are switched off, since {VARIABLE} is `none`.")
    from harness.downloads import get_json

    return await get_json(f"{host}/repos/{path}", f"{host} for Lean's releases")


def _archive_in(release: JsonObject) -> _Archive | None:
    """Return the release's archive for this machine, if it has one with a checksum. Sandboxes always run Linux."""
    ending = f"-{_PLATFORMS.get(platform.machine())}.tar.zst"
    for asset in release["assets"]:
        algorithm, _, checksum = (asset.get("digest") or "").partition(":")
        if (
            asset["name"].endswith(ending)
            and algorithm == "sha256"
            and re.fullmatch("[0-9a-f]{64}", checksum)
        ):
            return _Archive(asset["browser_download_url"], asset["size"], checksum)
    return None


async def _install(release: Release, folder: Path) -> None:
    from harness.downloads import download, open_session

    try:
        described = await _ask(f"{release.repository}/releases/tags/{release.tag}")
    except SetupFault as fault:
        raise SetupFault(f"Lean {release.version} is not installed. {fault}") from None
    if described is None:
        raise BadInput(f"There is no release {release.tag} of Lean.")
    archive = _archive_in(described)
    if archive is None:
        raise SetupFault(
            f"Lean {release.version} has no archive with a checksum for this machine. If you trust one, install it "
            f"with: elan toolchain install {release.name}"
        )
    needed = archive.size * (1 + _UNPACKED_PER_BYTE)
    if shutil.disk_usage(folder).free < needed:
        raise SetupFault(
            f"Lean {release.version} needs {show_size(needed)} in {cache_folder()}. Free some space."
        )
    announce(
        f"Installing Lean {release.version}: {show_size(archive.size)} to download, {show_size(needed)} of disk."
    )
    file = release.folder.with_name(f"{archive.sha256}.tar.zst")
    with Progress(f"Downloading Lean {release.version}") as progress:
        async with open_session() as session:
            is_there = await download(
                session, archive.url, file, lambda done: progress.update(show_size(done))
            )
    if not is_there:
        raise SetupFault(f"The archive of Lean {release.version} is not at {archive.url}.")
    try:
        await asyncio.to_thread(_check_and_unpack, file, archive, folder)
    finally:
        file.unlink(missing_ok=True)
    if Toolchain.version_at(folder) is None:
        raise SetupFault(f"{archive.url} holds no Lean toolchain.")


def _check_and_unpack(file: Path, archive: _Archive, folder: Path) -> None:
    def without_the_top_folder(member: tarfile.TarInfo, path: str) -> tarfile.TarInfo | None:
        link = member.linkname.partition("/")[2] if member.islnk() else member.linkname
        name = member.name.partition("/")[2]
        if name:
            return tarfile.data_filter(member.replace(name=name, linkname=link), path)
        return None

    with file.open("rb") as content:
        if hashlib.file_digest(content, "sha256").hexdigest() != archive.sha256:
            raise SetupFault(
                f"{archive.url} does not have its published checksum, so it was thrown away."
            )
        content.seek(0)
        unpacked = zstandard.ZstdDecompressor(max_window_size=2**31).stream_reader(content)
        try:
            with tarfile.open(fileobj=unpacked, mode="r|") as members:
                members.extractall(folder, filter=without_the_top_folder)
        except (tarfile.TarError, zstandard.ZstdError) as error:
            raise SetupFault(f"Cannot unpack {archive.url}: {error}.") from None
