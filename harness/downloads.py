"""Downloading files. An interrupted download goes on where it was.

This is slow to import, so the modules that every check loads import it only when they download.
"""

from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from typing import Any

import aiohttp
import tenacity

from harness.errors import SetupFault

_ABSENT = (HTTPStatus.NOT_FOUND, HTTPStatus.FORBIDDEN)
"""Storage services answer with either for a file that they do not have."""
_TRIES = 4


def open_session() -> aiohttp.ClientSession:
    """Return a client that uses the environment's proxy, and waits for as long as data keeps coming."""
    timeout = aiohttp.ClientTimeout(total=None, sock_connect=15, sock_read=60)
    return aiohttp.ClientSession(trust_env=True, timeout=timeout, auto_decompress=False)


async def get_json(url: str, asking_for: str) -> Any:
    """Return what the server has at `url`, or None if it has nothing. `asking_for` words a fault."""
    try:
        async with open_session() as session, session.get(url, auto_decompress=True) as response:
            if response.status == HTTPStatus.NOT_FOUND:
                return None
            response.raise_for_status()
            return await response.json()
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        raise SetupFault(
            f"Could not ask {asking_for}: {str(error) or type(error).__name__}."
        ) from None


async def download(
    session: aiohttp.ClientSession,
    url: str,
    target: Path,
    on_progress: Callable[[int], None] = lambda _: None,
) -> bool:
    """Save `url` as `target`, and return whether the server has it. `on_progress` is told the bytes so far."""
    retrying = tenacity.AsyncRetrying(
        retry=tenacity.retry_if_exception_type((aiohttp.ClientError, TimeoutError)),
        stop=tenacity.stop_after_attempt(_TRIES),
        wait=tenacity.wait_exponential(multiplier=0.25),
        reraise=True,
    )
    try:
        return target.exists() or await retrying(_download_once, session, url, target, on_progress)
    except (aiohttp.ClientError, TimeoutError) as error:
        raise SetupFault(
            f"Could not download {url}: {str(error) or type(error).__name__}\n"
            "Check the network and any proxy, and give the command again. What was downloaded is kept."
        ) from None


async def _download_once(
    session: aiohttp.ClientSession, url: str, target: Path, on_progress: Callable[[int], None]
) -> bool:
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{target.name}.part")
    headers = {"Accept-Encoding": "identity"}
    if partial.exists():
        headers["Range"] = f"bytes={partial.stat().st_size}-"
    async with session.get(url, headers=headers) as response:
        if response.status in _ABSENT:
            return False
        if response.status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            partial.unlink(missing_ok=True)
        response.raise_for_status()
        with partial.open("ab" if response.status == HTTPStatus.PARTIAL_CONTENT else "wb") as file:
            async for piece in response.content.iter_any():
                file.write(piece)
                on_progress(file.tell())
    partial.replace(target)
    return True
