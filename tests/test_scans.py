"""Sharing scans of the cache between checks."""

import asyncio
import threading

import pytest

from harness.cache import Watch, write_checksum
from harness.errors import CacheDamaged
from harness.scans import Scans


def test_callers_that_ask_during_a_scan_share_the_next_one():
    began = threading.Event()
    may_end = threading.Event()
    scanned = []

    def scan():
        scanned.append("library")
        began.set()
        may_end.wait()

    async def main():
        scans = Scans()
        first = asyncio.create_task(scans.run("library", scan))
        await asyncio.to_thread(began.wait)
        later = [asyncio.create_task(scans.run("library", scan)) for _ in range(5)]
        other = asyncio.create_task(scans.run("other", lambda: scanned.append("other")))
        await asyncio.sleep(0)
        may_end.set()
        await asyncio.gather(first, *later, other)

    asyncio.run(main())
    assert scanned == ["library", "library", "other"]


def test_every_check_that_shares_a_scan_hears_of_damage(tmp_path):
    (tmp_path / "module").write_text("6")
    write_checksum(tmp_path)

    async def main():
        scans = Scans()
        watches = [Watch([tmp_path], scans=scans) for _ in range(3)]
        await watches[0].require_intact()
        (tmp_path / "module").write_text("7")
        for outcome in [asyncio.create_task(watch.require_intact()) for watch in watches]:
            with pytest.raises(CacheDamaged):
                await outcome

    asyncio.run(main())


def test_checks_of_different_statements_share_the_librarys_scan(tmp_path):
    for name in ("library", "one", "two"):
        (tmp_path / name).mkdir()
        write_checksum(tmp_path / name)
    scanned = []

    async def check(watch):
        async with watch.over():
            await asyncio.sleep(0)

    async def main():
        scans = Scans()
        watches = [
            Watch([tmp_path / "library"], lambda: scanned.append(1), scans, [tmp_path / name])
            for name in ("one", "two")
        ]
        await watches[0].require_intact()
        (tmp_path / "two/module").write_text("7")
        return await asyncio.gather(*map(check, watches), return_exceptions=True)

    one, two = asyncio.run(main())
    assert one is None
    assert isinstance(two, CacheDamaged)
    assert len(scanned) == 2
