"""Blobs as they are stored: compressed, under their SHA-256, and salted where that hash must give nothing away."""

import os
import zlib
from collections.abc import Mapping
from dataclasses import dataclass

from harness.files import digest

_SALTED = b"\0erdos salted blob\0"
_SALT_BYTES = 32


@dataclass(frozen=True)
class Packed:
    """A blob that is ready to be stored. Packing a large one takes time, so it can be done first, in a thread."""

    key: str
    compressed: bytes


Blobs = Mapping[str, bytes | Packed]


def pack(content: bytes | Packed, *, salted: bool = False) -> Packed:
    """With a random salt, a guess at the content cannot be tested against its hash."""
    if isinstance(content, Packed):
        return content
    if salted or content.startswith(_SALTED):
        content = prefix_for(os.urandom(_SALT_BYTES)) + content
    return Packed(digest(content), zlib.compress(content, 3))


def prefix_for(salt: bytes) -> bytes:
    """Return what is hashed in front of a blob's content. A blob without a salt has nothing there."""
    return _SALTED + salt if salt else b""


def unpack(compressed: bytes) -> tuple[bytes, bytes]:
    """Return a stored blob's salt, which may be empty, and its content."""
    stored = zlib.decompress(compressed)
    if not stored.startswith(_SALTED):
        return b"", stored
    start = len(_SALTED) + _SALT_BYTES
    return stored[len(_SALTED) : start], stored[start:]
