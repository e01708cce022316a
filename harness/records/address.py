"""The address of a Lake project: a git repository at a commit, and perhaps a folder in it."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from harness.errors import BadInput

FULL_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_ADDRESS = re.compile(r"(?P<url>[^-\s]\S*)@(?P<commit>\w[\w./+-]*)(?::(?P<folder>[^:@]+))?")
_REMOTE = re.compile(r"[a-z][a-z+]*://|[\w.-]+@[\w.-]+:")


@dataclass(frozen=True)
class Address:
    url: str
    commit: str
    """A commit's hash, a tag or a branch."""
    folder: str = ""
    """Where the project lies in the repository, if not at its top."""

    def __str__(self) -> str:
        if self.folder:
            return f"{self.url}@{self.commit}:{self.folder}"
        return f"{self.url}@{self.commit}"

    @property
    def is_pinned(self) -> bool:
        """Whether it gives a full hash, and so means the same files for ever."""
        return bool(FULL_COMMIT.fullmatch(self.commit))

    @property
    def is_local(self) -> bool:
        return self.url.startswith("file://") or not _REMOTE.match(self.url)


def parse_address(text: str) -> Address:
    """Read `URL@COMMIT` or `URL@COMMIT:FOLDER`."""
    if has_credentials(text):
        raise BadInput(
            "A project's address is published with the results, so it must hold no user name, token or password. "
            "Leave those to git's credential helper, or use an ssh address."
        )
    found = _ADDRESS.fullmatch(text)
    if (
        not found
        or not text.isprintable()
        or not (_REMOTE.match(found["url"]) or "/" in found["url"])
    ):
        raise BadInput(
            f"{text[:300]!r} is not a project's address. Write URL@COMMIT, with a hash, a tag or a branch."
        )
    folder = (found["folder"] or "").strip("/")
    if ".." in folder.split("/"):
        raise BadInput(f"The folder of {text} must lie inside the repository.")
    url = found["url"].rstrip("/")
    if not _REMOTE.match(url):
        url = str(Path(url).expanduser().resolve())
    return Address(url, found["commit"], folder)


def is_pinned_address(text: str) -> bool:
    found = _ADDRESS.fullmatch(text)
    return bool(found and FULL_COMMIT.fullmatch(found["commit"]))


def has_credentials(url: str) -> bool:
    parts = urlsplit(url.replace("[", "").replace("]", ""))
    return parts.password is not None or (
        parts.scheme in ("http", "https") and parts.username is not None
    )


def without_credentials(url: str) -> str:
    """Drop what `has_credentials` finds. The user of an ssh address stays, since fetching needs it."""
    return re.sub(r"//[^/]*@", "//", url, count=1) if has_credentials(url) else url


def locate(project: str | Path) -> Address | Path:
    """Tell an address from a folder. A folder that exists is one, whatever its name."""
    text = str(project)
    if _REMOTE.match(text) or ("@" in text and not Path(text).expanduser().exists()):
        return parse_address(text)
    return Path(text).expanduser().resolve()
