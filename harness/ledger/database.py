"""Connections, transactions and migrations."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, create_engine, event, inspect, text
from sqlalchemy.exc import DBAPIError

from harness.errors import BadInput, DiskFull, SetupFault

T = TypeVar("T")

FORMAT = "0001"
FILE = "ledger.sqlite"
_BALLAST_BYTES = 8 * 2**20
_LEAST_FREE_BYTES = 16 * 2**20


def require_space(folder: Path) -> None:
    if shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
        raise DiskFull(f"The disk that holds {folder} is full. Free some space.")


class Database:
    def __init__(self, location: str, *, create: bool) -> None:
        if "://" in location:
            raise BadInput("--results takes a folder.")
        self.folder = Path(location).expanduser().resolve()
        self.label = location
        if not create and not (self.folder / FILE).is_file():
            raise BadInput(f"There is no ledger in {location}. Run a campaign first, or point --results at one.")
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput(f"Cannot keep results in {location}: {error.strerror}.") from None
        self._engine = create_engine(
            URL.create("sqlite", database=str(self.folder / FILE)), connect_args={"timeout": 60}
        )
        event.listen(self._engine, "connect", _configure_sqlite)
        self._migrate()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A consistent view, which holds up no writer."""
        try:
            with self._engine.connect() as connection:
                connection.exec_driver_sql("BEGIN")
                yield connection
        except DBAPIError as error:
            raise self._fault(error) from None

    def write(self, change: Callable[[Connection], T]) -> T:
        """Run `change` in one durable transaction. It may be run again, so it must touch nothing else."""
        while True:
            try:
                with self._engine.begin() as connection:
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                    return change(connection)
            except DBAPIError as error:
                fault = self._fault(error)
                if not (isinstance(fault, DiskFull) and self._drop_ballast()):
                    raise fault from None

    def require_space(self) -> None:
        """Call before spending. It also sets room aside, so that a reply that is paid for can always be written."""
        require_space(self.folder)
        if not (ballast := self.folder / "ledger.ballast").exists():
            with suppress(OSError), ballast.open("wb") as file:
                os.posix_fallocate(file.fileno(), 0, _BALLAST_BYTES)

    def _drop_ballast(self) -> bool:
        try:
            (self.folder / "ledger.ballast").unlink()
        except OSError:
            return False
        return True

    def _fault(self, error: DBAPIError) -> SetupFault:
        code = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_FULL or (
            code == sqlite3.SQLITE_IOERR and shutil.disk_usage(self.folder).free < 2**20
        ):
            return DiskFull(f"The disk that holds {self.label} is full. Free some space.")
        return SetupFault(f"Cannot use the ledger in {self.label}: {error.orig}.")

    def _migrate(self) -> None:
        with self.read() as connection:
            found = _format_of(connection)
        if found and found > FORMAT:
            raise BadInput(f"The ledger in {self.label} has format {found}, from a newer erdos. Upgrade erdos.")
        if found != FORMAT:
            self.write(_upgrade)


def _configure_sqlite(connection: sqlite3.Connection, _record: Any) -> None:
    connection.isolation_level = None  # We say BEGIN ourselves.
    if connection.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
        # SQLite does not wait for a lock here. Whoever holds it is making the same change, and it lasts.
        with suppress(sqlite3.OperationalError):
            connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA synchronous=FULL")


def _format_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]


def _upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    command.upgrade(config, "head")
