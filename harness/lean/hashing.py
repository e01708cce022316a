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
    stamps: dict[str, str] = {}
    _collect_stamps(str(folder), "", stamps)
    memo = cache_folder() / "hashes" / f"{digest(str(folder.resolve()))[:32]}.json"
    of_stamps = digest("\0".join([*stamps, *stamps.values()]).encode(errors="surrogateescape"))
    with suppress(OSError, ValueError):  # This spares reading each file's record, where no file has changed.
        last_stamps, last_hash = memo.with_suffix(".last").read_text().split()
        if last_stamps == of_stamps:
            return last_hash
    known: dict[str, list[str]] = {}
    with suppress(OSError, ValueError):
        known = json.loads(memo.read_bytes())
    current = {
        name: known[name] if known.get(name, [""])[0] == stamp else [stamp, _hash_file(folder / name)]
        for name, stamp in stamps.items()
    }
    whole = digest({name: content for name, (_, content) in current.items()})
    with suppress(OSError):
        replace_file(memo, json.dumps(current).encode())
        replace_file(memo.with_suffix(".last"), f"{of_stamps} {whole}".encode())
    return whole


def _collect_stamps(folder: str, prefix: str, stamps: dict[str, str]) -> None:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir():
                _collect_stamps(entry.path, f"{prefix}{entry.name}/", stamps)
            elif entry.name.endswith(_COMPILED):
                status = entry.stat()
                stamps[prefix + entry.name] = f"{status.st_size} {status.st_ino} {status.st_ctime_ns}"


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
