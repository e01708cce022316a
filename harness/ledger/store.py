"""The ledger as its readers and a campaign's launcher see it."""

import json
import re
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import partial
from typing import Any

from sqlalchemy import Connection, Executable, select

from harness.errors import BadInput, SetupFault
from harness.files import canonical
from harness.ledger import tables
from harness.ledger.chain import Blobs, Chain
from harness.ledger.database import open_database
from harness.ledger.events import Event, now_ms
from harness.ledger.journal import LEASE_SECONDS, Journal, evict
from harness.ledger.owners import is_held
from harness.ledger.records import AttemptRecord, CampaignRecord, Halt, Planned, Spend, money


def validate_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w.+-]{0,99}", name):
        raise BadInput(f"{name!r} cannot name a campaign. Use up to 100 letters, digits, dots, dashes and underscores.")


class Ledger:
    def __init__(self, location: str, *, create: bool = False) -> None:
        self.database = open_database(location, create=create)

    def __enter__(self) -> "Ledger":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.engine.dispose()

    def rows(self, query: Executable) -> Sequence[Any]:
        return self.database.read(lambda connection: connection.execute(query).all())

    def register(
        self,
        name: str,
        plan: Sequence[Planned],
        *,
        set_hash: str,
        attempt_cap: Decimal,
        cap: Decimal | None,
        blobs: Blobs,
    ) -> str:
        """Write the denominator down, all at once, and return the registration's hash."""
        validate_name(name)
        caps = {"attempt_cap": money(attempt_cap), "cap": None if cap is None else money(cap)}

        def change(connection: Connection) -> str:
            self.database.take_turn(connection)
            if connection.scalar(select(tables.campaigns.c.id).where(tables.campaigns.c.id == name)):
                raise name_taken(name)
            blank = {"head": "", "length": 0, **Spend().columns()}
            row = {"id": name, "created": now_ms(), "set_hash": set_hash, "cap": caps["cap"]}
            connection.execute(tables.campaigns.insert(), row | blank)
            chain = Chain(connection, tables.campaigns, name)
            listed = canonical([[entry.problem, entry.model, entry.repetition] for entry in plan])
            chain.append("registered", {"planned": len(plan), "set_hash": set_hash, **caps}, {**blobs, "plan": listed})
            chain.save()
            blank |= {"campaign": name, "head": chain.head, "cap": caps["attempt_cap"], "summary": "{}"}
            blank |= dict.fromkeys(("epoch", "lease_until", "wall_seconds", "working_seconds", "checker_seconds"), 0)
            rows = [blank | vars(entry) | {"id": f"{name}/{n}", "number": n} for n, entry in enumerate(plan, start=1)]
            if rows:
                connection.execute(tables.attempts.insert(), rows)
            return chain.head

        return self.database.write(change)

    def record(
        self, name: str, kind: str, data: Mapping[str, Any], blobs: Blobs | None = None, **columns: Any
    ) -> Event:
        """Append to a campaign's own chain, and set the `columns` that follow from the event."""

        def change(connection: Connection) -> Event:
            chain = Chain(connection, tables.campaigns, name)
            event = chain.append(kind, data, blobs)
            chain.save(**columns)
            return event

        return self.database.write(change)

    def halt(self, name: str, halt: Halt) -> None:
        """Tell every runner of the campaign to stop."""
        self.record(name, "halted", vars(halt), halt=canonical(vars(halt)).decode())

    def seal(self, name: str) -> str:
        """Bind every attempt's chain, as it stands, into the campaign's. Returns the seal."""

        def change(connection: Connection) -> str:
            chain = Chain(connection, tables.campaigns, name)
            columns = tables.attempts.c
            query = select(columns.length, columns.head, columns.outcome).where(columns.campaign == name)
            rows = connection.execute(query.order_by(columns.number)).all()
            heads = canonical([[row.length, row.head] for row in rows])
            chain.append("sealed", {"complete": all(row.outcome for row in rows)}, {"heads": heads})
            chain.save()
            return chain.head

        return self.database.write(change)

    def claim(self, attempt: str, runner: dict[str, Any], lease_seconds: float = LEASE_SECONDS) -> Journal | None:
        return Journal.claim(self.database, attempt, lease_seconds, runner)

    def evict_dead_runners(self, name: str) -> int:
        """Returns how many attempts live runners still hold."""
        owned = self.attempts(name, owned=True)
        dead = [attempt.id for attempt in owned if not is_held(attempt.owner, attempt.lease_until)]
        for attempt in dead:
            self.database.write(partial(evict, attempt=attempt))
        return len(owned) - len(dead)

    def campaigns(self) -> list[CampaignRecord]:
        return [
            CampaignRecord.of(row) for row in self.rows(select(tables.campaigns).order_by(tables.campaigns.c.created))
        ]

    def campaign(self, name: str) -> CampaignRecord:
        if not (rows := self.rows(select(tables.campaigns).where(tables.campaigns.c.id == name))):
            known = ", ".join(campaign.name for campaign in self.campaigns()[-20:]) or "none"
            raise BadInput(f"There is no campaign named {name!r} in {self.database.label}. It has: {known}.")
        return CampaignRecord.of(rows[0])

    def attempts(self, name: str, *, owned: bool = False) -> list[AttemptRecord]:
        query = select(tables.attempts).where(tables.attempts.c.campaign == name).order_by(tables.attempts.c.number)
        return [
            AttemptRecord.of(row)
            for row in self.rows(query.where(tables.attempts.c.owner.is_not(None)) if owned else query)
        ]

    def attempt(self, attempt: str) -> AttemptRecord:
        if not (rows := self.rows(select(tables.attempts).where(tables.attempts.c.id == attempt))):
            raise BadInput(f"There is no attempt {attempt!r}. An id looks like NAME/1; `erdos status NAME` lists them.")
        return AttemptRecord.of(rows[0])

    def events(
        self, chain: str, kinds: Collection[str] = (), *, start: int = 0, stop: int | None = None
    ) -> list[Event]:
        columns = tables.events.c
        query = select(tables.events).where(columns.chain == chain, columns.seq >= start).order_by(columns.seq)
        query = query.where(columns.kind.in_(kinds)) if kinds else query
        return [
            Event(chain, seq, kind, at, json.loads(data), json.loads(blobs), hashed)
            for _, seq, kind, at, data, blobs, hashed in self.rows(
                query if stop is None else query.where(columns.seq < stop)
            )
        ]

    def event(self, chain: str, seq: int) -> Event:
        return self.events(chain, start=seq, stop=seq + 1)[0]

    def has_campaign(self, name: str) -> bool:
        return any(campaign.name == name for campaign in self.campaigns())

    def has_reply(self, name: str, *, model: str | None = None, attempt: str | None = None) -> bool:
        """Whether a campaign's `model`, or one `attempt`, has had any reply."""
        of, events = tables.attempts.c, tables.events.c
        query = select(events.seq).join(tables.attempts, of.id == events.chain).where(of.campaign == name)
        query = query.where(of.id == attempt if attempt else of.model == model, events.blobs.contains('"reply":'))
        return bool(self.rows(query.limit(1)))

    def chains(self, name: str) -> list[str]:
        """The attempts of a campaign that have any event, whatever the other tables say."""
        chain = tables.events.c.chain
        found = self.rows(select(chain).where(chain.startswith(f"{name}/", autoescape=True)).distinct())
        return sorted((each for (each,) in found if each.startswith(f"{name}/")), key=lambda each: (len(each), each))

    def blobs(self, hashes: Iterable[str]) -> dict[str, bytes]:
        wanted = sorted(set(hashes))
        found: dict[str, bytes] = {}
        for start in range(0, len(wanted), 500):
            query = select(tables.blobs).where(tables.blobs.c.hash.in_(wanted[start : start + 500]))
            found |= {key: zlib.decompress(content) for key, content in self.rows(query)}
        if missing := [key for key in wanted if key not in found]:
            raise SetupFault(f"The ledger is damaged: blob {missing[0]} is missing. `erdos audit` says more.")
        return found

    def blob(self, key: str) -> bytes:
        return self.blobs([key])[key]


def name_taken(name: str) -> BadInput:
    return BadInput(f"A campaign named {name} exists already. Pick another --name, or go on with: erdos resume {name}")
