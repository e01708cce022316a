"""Content hashes of compiled libraries. Only files whose size, times or inode changed are read again."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from harness.files import cache_folder, digest, replace_file

_COMPILED = (".olean", ".olean.private", ".olean.server", ".ir", ".so")


def hash_compiled(folder: Path) -> str:
    """Return a hash of the names and contents of the compiled files under `folder`, the same on any machine."""
    stamps = _stamps(str(folder), "")
    memo = cache_folder() / "hashes" / f"{digest(str(folder.resolve()))[:32]}.json"
    known: dict[str, list[str]] = {}
    with suppress(OSError, ValueError):
        known = json.loads(memo.read_bytes())
    current = {
        name: known[name] if known.get(name, [""])[0] == stamp else [stamp, _hash_file(folder / name)]
        for name, stamp in stamps.items()
    }
    if current != known:
        replace_file(memo, json.dumps(current).encode())
    return digest({name: content for name, (_, content) in current.items()})


def _stamps(folder: str, prefix: str) -> dict[str, str]:
    stamps: dict[str, str] = {}
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir():
                stamps |= _stamps(entry.path, f"{prefix}{entry.name}/")
            elif entry.name.endswith(_COMPILED):
                status = entry.stat()
                stamps[prefix + entry.name] = f"{status.st_size} {status.st_ino} {status.st_ctime_ns}"
    return stamps


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
