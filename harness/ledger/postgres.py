"""A ledger on PostgreSQL 13 or later, for many machines. It waits out a restart of the server."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Connection, create_engine, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from harness.errors import BadInput, DiskFull, SetupFault

T = TypeVar("T")

_PATIENCE_SECONDS = 900
_DISK_FULL = "53100"
_TURN = text("SELECT pg_advisory_xact_lock(1163019343)")
# A frozen runner must not keep a campaign's row locked, and a commit must be on disk whatever the server's default.
_BEGIN = """SELECT pg_current_xact_id()::text, set_config('idle_in_transaction_session_timeout', '20s', true),
    set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), true)"""
_STATUS = text("SELECT pg_xact_status(CAST(:transaction AS xid8))")


class Postgres:
    folder: Path | None = None

    def __init__(self, location: str) -> None:
        try:
            url = make_url(location)
            self.label = url.set(query={}).render_as_string(hide_password=True)
            settings = {"connect_timeout": 10, "keepalives_idle": 20, "tcp_user_timeout": 60_000}
            self.engine = create_engine(url.set(drivername="postgresql+psycopg"), connect_args=settings)
            self.engine.connect().close()
        except ImportError:
            raise SetupFault("PostgreSQL needs the extra `cluster`: pip install '.[cluster]'") from None
        except (ArgumentError, ValueError):
            raise BadInput("--results must look like postgresql://USER@HOST:PORT/DATABASE.") from None
        except DBAPIError as error:
            raise self._fault(error) from None

    def snapshot(self, connection: Connection) -> None:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")

    def take_turn(self, connection: Connection) -> None:
        connection.execute(_TURN)

    def read(self, look: Callable[[Connection], T]) -> T:
        def once() -> T:
            with self.engine.connect() as connection:
                return look(connection)

        return self._patiently(once)

    def write(self, change: Callable[[Connection], T]) -> T:
        """If the connection breaks during a commit, the server is asked whether it took effect."""
        committing: list[tuple[str, T]] = []

        def once() -> T:
            if committing:
                transaction, result = committing[0]
                while (status := self.read(lambda c: c.scalar(_STATUS, {"transaction": transaction}))) == "in progress":
                    time.sleep(0.2)
                if status == "committed":
                    return result
                committing.clear()
            with self.engine.begin() as connection:
                transaction = connection.exec_driver_sql(_BEGIN).scalar_one()
                committing.append((transaction, change(connection)))
            return committing[0][1]

        return self._patiently(once)

    def require_space(self) -> None:
        """The server's disk cannot be seen from here."""

    def _patiently(self, once: Callable[[], T]) -> T:
        deadline, pause = time.monotonic() + _PATIENCE_SECONDS, 0.05
        while True:
            try:
                return once()
            except DBAPIError as error:
                fault = self._fault(error)
                is_retryable = error.connection_invalidated or isinstance(error, OperationalError)
                if not is_retryable or isinstance(fault, DiskFull) or time.monotonic() > deadline:
                    raise fault from None
            time.sleep(pause := min(2 * pause, 2))

    def _fault(self, error: DBAPIError) -> SetupFault:
        if getattr(error.orig, "sqlstate", None) == _DISK_FULL:
            return DiskFull(f"The disk of {self.label} is full. Free some space.")
        return SetupFault(f"Cannot use the ledger at {self.label}: {str(error.orig).splitlines()[0]}")
