"""Proofs sent in from outside. Each has a chain of its own, and none belongs to a campaign or counts in a score."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, select

from harness.ledger.blobs import Blobs
from harness.ledger.chain import Chain
from harness.ledger.owners import is_leased
from harness.ledger.store import Ledger
from harness.ledger.tables import submissions
from harness.processes import this_runner
from harness.records.attempt_events import Checked
from harness.records.campaign_events import Submitted
from harness.records.events import now_ms
from harness.records.outcomes import Verdict

_WAITING = submissions.c.verdict.is_(None)


@dataclass(frozen=True)
class SubmissionRecord:
    id: str
    created: int
    problem: str
    problem_hash: str
    state: str
    """`queued`, `checking`, or the verdict."""
    head: str

    @classmethod
    def of(cls, row: Any) -> "SubmissionRecord":
        state = row.verdict or ("checking" if is_leased(row.owner, row.lease_until) else "queued")
        return cls(row.id, row.created, row.problem, row.problem_hash, state, row.head)


class Inbox:
    def __init__(self, ledger: Ledger) -> None:
        self._database = ledger.database
        self._rows = ledger.rows

    def add(
        self, problem: str, problem_hash: str, blobs: Blobs, most_waiting: int, once: str = ""
    ) -> str | None:
        """Return the submission's id, or None if the queue is full. Those with the same hash `once` are one."""
        name = f"~{once[:24] or secrets.token_hex(12)}"  # No campaign's name starts like this.

        def change(connection: Connection) -> str | None:
            self._database.take_turn(connection)
            if connection.scalar(select(submissions.c.id).where(submissions.c.id == name)):
                return name
            if (
                connection.scalar(select(func.count()).select_from(submissions).where(_WAITING))
                or 0
            ) >= most_waiting:
                return None
            row = {
                "id": name,
                "created": now_ms(),
                "problem": problem,
                "problem_hash": problem_hash,
            }
            connection.execute(
                submissions.insert(), row | {"head": "", "length": 0, "lease_until": 0}
            )
            chain = Chain(connection, submissions, name)
            chain.append(Submitted(problem=problem), blobs)
            chain.save()
            return name

        return self._database.write(change)

    def take(self, seconds: float) -> str | None:
        """Return the oldest submission that no live process is checking."""

        def change(connection: Connection) -> str | None:
            for row in connection.execute(
                select(submissions)
                .where(_WAITING)
                .order_by(submissions.c.created)
                .with_for_update()
            ).all():
                if not is_leased(row.owner, row.lease_until):
                    Chain(connection, submissions, row.id).save(
                        owner=this_runner(), lease_until=now_ms() + int(1000 * seconds)
                    )
                    return str(row.id)
            return None

        if self.latest(waiting=True, limit=1):
            return self._database.write(change)
        return None

    def put_back(self, name: str) -> None:
        self._database.write(
            lambda connection: Chain(connection, submissions, name).save(owner=None)
        )

    def answer(self, name: str, verdict: Verdict, receipt: bytes) -> None:
        """Record a submission's verdict. The first one stands."""

        def change(connection: Connection) -> None:
            chain = Chain(connection, submissions, name)
            if chain.row.verdict is None:
                chain.append(Checked(verdict=verdict), {"receipt": receipt})
                chain.save(verdict=verdict, owner=None)

        self._database.write(change)

    def find(self, name: str) -> SubmissionRecord | None:
        return next(
            map(
                SubmissionRecord.of, self._rows(select(submissions).where(submissions.c.id == name))
            ),
            None,
        )

    def latest(
        self,
        *,
        problem_hashes: Collection[str] | None = None,
        named: str = "",
        verdict: str = "",
        waiting: bool = False,
        skip: int = 0,
        limit: int = 100,
    ) -> list[SubmissionRecord]:
        columns = submissions.c
        query = (
            select(submissions)
            .order_by(columns.created.desc(), columns.id)
            .offset(skip)
            .limit(limit)
        )
        if problem_hashes is not None:
            query = query.where(columns.problem_hash.in_(problem_hashes))
        if named:
            query = query.where(columns.problem.icontains(named.replace("\0", ""), autoescape=True))
        if verdict:
            query = query.where(columns.verdict == verdict)
        return [
            SubmissionRecord.of(row)
            for row in self._rows(query.where(_WAITING) if waiting else query)
        ]

    def problem_versions(self) -> dict[str, str]:
        """Return one submission for each hash of a problem that has had any."""
        columns = submissions.c
        return dict(
            self._rows(
                select(columns.problem_hash, func.min(columns.id)).group_by(columns.problem_hash)
            )
        )
