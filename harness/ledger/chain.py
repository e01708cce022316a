"""Appending to one hash chain, inside a transaction."""

import zlib
from collections.abc import Mapping
from functools import cache
from typing import Any

from sqlalchemy import Connection, Executable, Table, bindparam, select, text

from harness.files import canonical, digest
from harness.ledger import tables
from harness.ledger.events import Event, now_ms
from harness.ledger.records import Spend

Blobs = Mapping[str, bytes]

_ADD_BLOB = text("INSERT INTO blobs (hash, content) VALUES (:hash, :content) ON CONFLICT DO NOTHING")
_ADD_EVENT = tables.events.insert()


@cache
def _statements(table: Table) -> tuple[Executable, Executable]:
    mine = table.c.id == bindparam("chain")
    return select(table).where(mine).with_for_update(), table.update().where(mine)


def put_blobs(connection: Connection, blobs: Blobs) -> dict[str, str]:
    hashes = {name: digest(content) for name, content in blobs.items()}
    rows = {hashes[name]: zlib.compress(content, 3) for name, content in blobs.items()}
    if rows:
        connection.execute(_ADD_BLOB, [{"hash": key, "content": rows[key]} for key in sorted(rows)])
    return hashes


def event_row(event: Event) -> dict[str, Any]:
    return vars(event) | {"data": canonical(event.data).decode(), "blobs": canonical(event.blobs).decode()}


class Chain:
    """A chain's row, locked until the transaction ends. Lock a campaign's before its attempt's."""

    def __init__(self, connection: Connection, table: Table, name: str) -> None:
        lock, self._update = _statements(table)
        self.connection = connection
        self.row = connection.execute(lock, {"chain": name}).one()
        self._has_money = "settled" in table.c
        self.spend = Spend.of(self.row) if self._has_money else Spend()
        self.head: str = self.row.head
        self.length: int = self.row.length

    def append(self, kind: str, data: Mapping[str, Any], blobs: Blobs | None = None) -> Event:
        fields = (self.row.id, self.length, kind, now_ms(), dict(data), put_blobs(self.connection, blobs or {}))
        event = Event(*fields, hash=Event(*fields).hash_after(self.head))
        self.connection.execute(_ADD_EVENT, event_row(event))
        self.head, self.length = event.hash, self.length + 1
        return event

    def save(self, **columns: Any) -> None:
        sums = {"head": self.head, "length": self.length, **(self.spend.columns() if self._has_money else {})}
        self.connection.execute(self._update, {"chain": self.row.id, **sums, **columns})
