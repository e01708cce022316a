import json
import random
import re
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event

import harness
from harness.errors import BadInput, DiskFull
from harness.ledger import LeaseLost, Ledger, Planned, Spend, tables
from harness.ledger.owners import is_leased
from harness.ledger.postgres import WRITERS
from harness.processes import this_runner
from harness.records.attempt_events import Facts, MessageSent, Released, Reserved, Settled
from harness.records.campaign_events import Halted

FOREVER = 2**62


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.cluster)])
def location(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres").new_database()
    return str(tmp_path)


@pytest.fixture
def ledger(location):
    with Ledger(location, create=True) as opened:
        plan = [Planned("p", "m", 1), Planned("q", "m", 1)]
        opened.register("c", plan, set_hash="s", attempt_cap=Decimal(10), cap=Decimal(15), blobs={})
        yield opened


def reserve(journal, usd):
    return journal.reserve(lambda room: Reserved(usd=Decimal(usd))).seq


def test_the_migrations_make_the_tables_that_the_code_uses(ledger):
    def differences(connection):
        # No migration makes that table.
        options = {"include_name": lambda name, *_: name != WRITERS.name}
        return compare_metadata(
            MigrationContext.configure(connection, opts=options), tables.metadata
        )

    assert ledger.database.read(differences) == []


def test_a_name_is_registered_once(ledger):
    with pytest.raises(BadInput, match="exists already"):
        ledger.register(
            "c", [Planned("z", "m", 1)], set_hash="s", attempt_cap=Decimal(1), cap=None, blobs={}
        )
    assert [attempt.problem for attempt in ledger.attempts("c")] == ["p", "q"]


def test_events_chain_from_the_registration_and_blobs_come_back_whole(ledger):
    journal = ledger.claim("c/1")
    journal.append(
        Halted(message="nul \x00, half \ud83d, quote '", is_fault=False, grace=0),
        {"body": bytes(range(256))},
    )
    head = ledger.events("c")[0].hash
    for each in ledger.events("c/1"):
        assert each.hash == each.hash_after(head)
        head = each.hash
    assert head == ledger.attempt("c/1").head
    assert ledger.blob(each.blobs["body"]) == bytes(range(256))


def test_no_reservation_passes_either_cap(ledger):
    first = ledger.claim("c/1")
    second = ledger.claim("c/2")
    reserve(first, 9)
    for journal, usd in [(first, "1.0000001"), (second, "6.0000001")]:
        with pytest.raises(ValueError, match="does not fit"):
            reserve(journal, usd)
    assert ledger.campaign("c").spend == Spend(reserved=Decimal(9))


def test_calls_to_one_provider_are_limited_across_runners(ledger):
    first = ledger.claim("c/1")
    second = ledger.claim("c/2")

    def one(journal, provider):
        return journal.reserve(lambda room: Reserved(usd=Decimal(1)), provider, most_calls=1)

    call = one(first, "a")
    assert one(second, "a") is None
    assert one(second, "b").kind == "reserved"
    first.close(Released(call=call.seq, usd=Decimal(1), why="refused"))
    assert one(second, "a")


def test_writers_at_once_never_pass_the_campaigns_cap(ledger):
    def spend(journal):
        return sum(
            bool(journal.reserve(lambda room: Reserved(usd=Decimal(1)) if room.left >= 1 else None))
            for _ in range(6)
        )

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(spend, [ledger.claim("c/1"), ledger.claim("c/2")] * 4)) == 15
    assert ledger.campaign("c").spend == Spend(reserved=Decimal(15))


def test_a_held_or_ended_attempt_cannot_be_claimed(ledger):
    journal = ledger.claim("c/1")
    assert ledger.claim("c/1") is None
    journal.end("gave_up", Facts())
    assert ledger.claim("c/1") is None
    with pytest.raises(LeaseLost):
        journal.end("proved", Facts())


def test_a_runner_that_lost_its_lease_can_record_only_late_usage(ledger):
    old = ledger.claim("c/1", lease_seconds=-1)
    call = reserve(old, 4)
    ledger.claim("c/1")
    assert ledger.attempt("c/1").spend == Spend(unconfirmed=Decimal(4))
    head = ledger.attempt("c/1").head
    writes = [
        old.renew,
        lambda: old.append(MessageSent()),
        lambda: reserve(old, 1),
        lambda: old.end("proved", Facts()),
    ]
    for write in [*writes, *[lambda: old.close(Settled(call=call, usd=Decimal("0.5")))] * 2]:
        with pytest.raises(LeaseLost):
            write()
    assert ledger.attempt("c/1").head == head
    assert (
        ledger.attempt("c/1").spend == ledger.campaign("c").spend == Spend(settled=Decimal("0.5"))
    )
    assert [each.kind for each in ledger.events("c")] == ["registered", "late_usage"]


def test_a_lease_ends_with_its_runner_on_this_host_and_only_with_time_elsewhere():
    def changed(position, value):
        fields = json.loads(this_runner())
        fields[position] = value
        return json.dumps(fields)

    assert is_leased(this_runner(), FOREVER)
    assert not is_leased(this_runner(), 0)
    assert not is_leased(changed(1, "an earlier boot"), FOREVER)
    assert not is_leased(changed(4, "an earlier process with this id"), FOREVER)
    assert is_leased(changed(0, "another host"), FOREVER)


def test_a_write_that_finds_the_disk_full_changes_nothing(tmp_path):
    with Ledger(str(tmp_path), create=True) as ledger:
        ledger.register(
            "c", [Planned("p", "m", 1)], set_hash="", attempt_cap=Decimal(9), cap=None, blobs={}
        )
        journal = ledger.claim("c/1")
        call = reserve(journal, 4)
        ledger.database.require_space()
        event.listen(
            ledger.database.engine,
            "checkout",
            lambda raw, *_: raw.execute("PRAGMA max_page_count=1"),
        )
        with pytest.raises(DiskFull):
            journal.close(
                Settled(call=call, usd=Decimal(1)), {"reply": random.Random(0).randbytes(10**6)}
            )
        assert not (tmp_path / "ledger.ballast").exists()
        assert ledger.attempt("c/1").spend == Spend(reserved=Decimal(4))


def test_a_ledger_from_a_newer_release_is_refused_untouched(tmp_path):
    Ledger(str(tmp_path), create=True).close()
    with sqlite3.connect(tmp_path / "ledger.sqlite") as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    connection.close()
    with pytest.raises(BadInput, match="newer erdos"):
        Ledger(str(tmp_path))


def test_every_kind_of_event_is_known_to_a_reader_that_imported_none():
    code = "from harness.records.events import Body, kinds_of; print(*kinds_of(Body))"
    known = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    sources = (path.read_text() for path in Path(harness.__file__).parent.rglob("*.py"))
    defined = [kind for text in sources for kind in re.findall(r'\bKIND = "(\w+)"', text)]
    assert sorted(known) == sorted(defined)
