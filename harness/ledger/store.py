"""The ledger as its readers and a campaign's launcher see it."""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import partial
from typing import Any

from sqlalchemy import Connection, Executable, select

from harness.errors import BadInput, SetupFault
from harness.files import canonical
from harness.ledger import tables
from harness.ledger.blobs import Blobs, unpack
from harness.ledger.chain import Chain
from harness.ledger.database import open_database
from harness.ledger.events import Event, now_ms
from harness.ledger.journal import LEASE_SECONDS, Journal, evict
from harness.ledger.owners import is_held
from harness.ledger.records import AttemptRecord, CampaignRecord, Halt, Planned, Spend, money
from harness.ledger.withholding import WITHHELD, reveal
from harness.runners import this_runner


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
        self,
        name: str,
        kind: str,
        data: Mapping[str, Any],
        blobs: Blobs | None = None,
        *,
        is_secret: bool = False,
        **columns: Any,
    ) -> Event:
        """Append to a campaign's own chain, and set the `columns` that follow from the event."""

        def change(connection: Connection) -> Event:
            chain = Chain(connection, tables.campaigns, name, is_secret=is_secret)
            event = chain.append(kind, data, blobs)
            chain.save(**columns)
            return event

        return self.database.write(change)

    def halt(self, name: str, halt: Halt, *, is_secret: bool = False) -> None:
        """Tell every runner of the campaign to stop."""
        self.record(name, "halted", vars(halt), is_secret=is_secret, halt=canonical(vars(halt)).decode())

    def resume(self, name: str, data: Mapping[str, Any], *, since: int) -> None:
        """Lift a halt, unless it came at or after the event `since`: a stop outranks a resume that began earlier."""

        def change(connection: Connection) -> None:
            chain, columns = Chain(connection, tables.campaigns, name), tables.events.c
            later = select(columns.seq).where(columns.chain == name, columns.seq >= since, columns.kind == "halted")
            lifted = {} if connection.execute(later).first() else {"halt": None}
            chain.append("resumed", data)
            chain.save(**lifted)

        self.database.write(change)

    def seal(self, name: str) -> str:
        """Bind every attempt's chain, as it stands, into the campaign's. Returns the seal."""
        others = canonical(self.other_campaigns(name, self.true_set(name)))

        def change(connection: Connection) -> str:
            chain = Chain(connection, tables.campaigns, name)
            columns = tables.attempts.c
            query = select(columns.length, columns.head, columns.outcome).where(columns.campaign == name)
            rows = connection.execute(query.order_by(columns.number)).all()
            heads = canonical([[row.length, row.head] for row in rows])
            chain.append("sealed", {"complete": all(row.outcome for row in rows)}, {"heads": heads, "others": others})
            chain.save()
            return chain.head

        return self.database.write(change)

    def claim(
        self, attempt: str, runner: dict[str, Any], lease_seconds: float = LEASE_SECONDS, *, is_secret: bool = False
    ) -> Journal | None:
        return Journal.claim(self.database, attempt, lease_seconds, runner, is_secret)

    def count_held(self, name: str) -> int:
        """How many of a campaign's attempts live runners hold."""
        return sum(is_held(attempt.owner, attempt.lease_until) for attempt in self.attempts(name, owned=True))

    def evict_dead_runners(self, name: str) -> int:
        """Returns how many attempts live runners still hold. This process is alive, even if it was frozen."""
        owned, own = self.attempts(name, owned=True), this_runner()
        dead = [each.id for each in owned if each.owner != own and not is_held(each.owner, each.lease_until)]
        for attempt in dead:
            self.database.write(partial(evict, attempt=attempt))
        return len(owned) - len(dead)

    def true_set(self, name: str) -> dict[str, Any]:
        """A campaign's set, with the real hashes where its registration shows blinded ones."""
        blobs = self.event(name, 0).blobs
        settings = json.loads(self.blob(blobs["settings"]))
        return {**settings["set"], **(json.loads(self.blob(blobs["members"])) if "members" in blobs else {})}

    def other_campaigns(self, name: str, own: Mapping[str, Any]) -> dict[str, list[str]]:
        """The models of each other campaign that has a problem of the set `own`, even if renamed or trimmed."""
        others = {}
        for other in self.campaigns():
            if other.name != name:
                settings = json.loads(self.blob(self.event(other.name, 0).blobs["settings"]))
                theirs = self.true_set(other.name)["problems"]
                by_name = "reported" in settings or settings["set"]["name"] == own["name"]
                by_hash = not set(own["problems"].values()).isdisjoint(theirs.values())
                if by_hash or (by_name and own["problems"].keys() & theirs):
                    others[other.name] = [model[key] for model in settings["models"] for key in ("model", "name")]
        return others

    def campaigns(self) -> list[CampaignRecord]:
        return [
            CampaignRecord.of(row) for row in self.rows(select(tables.campaigns).order_by(tables.campaigns.c.created))
        ]

    def campaign(self, name: str) -> CampaignRecord:
        if not (rows := self.rows(select(tables.campaigns).where(tables.campaigns.c.id == name))):
            known = ", ".join(campaign.name for campaign in self.campaigns()[-20:]) or "none"
            raise BadInput(f"There is no campaign named {name!r} in {self.database.label}. It has: {known}.")
        return CampaignRecord.of(rows[0])

    def attempts(self, name: str, *, owned: bool = False, unended: bool = False) -> list[AttemptRecord]:
        columns = tables.attempts.c
        query = select(tables.attempts).where(columns.campaign == name).order_by(columns.number)
        if owned:
            query = query.where(columns.owner.is_not(None))
        if unended:
            query = query.where(columns.outcome.is_(None))
        return [AttemptRecord.of(row) for row in self.rows(query)]

    def attempt(self, attempt: str) -> AttemptRecord:
        if not (rows := self.rows(select(tables.attempts).where(tables.attempts.c.id == attempt))):
            raise BadInput(f"There is no attempt {attempt!r}. An id looks like NAME/1; `erdos status NAME` lists them.")
        return AttemptRecord.of(rows[0])

    def events(
        self, chain: str, kinds: Collection[str] = (), *, start: int = 0, stop: int | None = None
    ) -> list[Event]:
        """A chain's events with their withheld fields put back, which is what all but an export or an audit wants."""
        events = self.stored_events(chain, kinds, start=start, stop=stop)
        withheld = self.blobs(event.blobs[WITHHELD] for event in events if WITHHELD in event.blobs)
        return [reveal(e, withheld[e.blobs[WITHHELD]]) if WITHHELD in e.blobs else e for e in events]

    def stored_events(
        self, chain: str, kinds: Collection[str] = (), *, start: int = 0, stop: int | None = None
    ) -> list[Event]:
        """A chain's events exactly as they were hashed."""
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
        return {key: content for key, (_, content) in self.salted_blobs(hashes).items()}

    def salted_blobs(self, hashes: Iterable[str]) -> dict[str, tuple[bytes, bytes]]:
        """Each blob's salt, which may be empty, and its content."""
        wanted = sorted(set(hashes))
        found: dict[str, tuple[bytes, bytes]] = {}
        for start in range(0, len(wanted), 500):
            query = select(tables.blobs).where(tables.blobs.c.hash.in_(wanted[start : start + 500]))
            found |= {key: unpack(content) for key, content in self.rows(query)}
        if missing := [key for key in wanted if key not in found]:
            raise SetupFault(f"The ledger is damaged: blob {missing[0]} is missing. `erdos audit` says more.")
        return found

    def blob(self, key: str) -> bytes:
        return self.blobs([key])[key]


def name_taken(name: str) -> BadInput:
    return BadInput(f"A campaign named {name} exists already. Pick another --name, or go on with: erdos resume {name}")
