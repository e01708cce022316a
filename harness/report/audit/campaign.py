"""The audit of a whole campaign."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any

from harness.budget import Budget
from harness.checker import Verdict
from harness.files import digest
from harness.ledger import AttemptRecord, Event
from harness.ledger.owners import is_held
from harness.ledger.records import money as written
from harness.ledger.registration import Registration
from harness.ledger.withholding import WITHHELD, reveal
from harness.models import ModelSpec
from harness.models.prices import Prices, cost_changes
from harness.report.audit.attempt import Money, row_from_events
from harness.report.audit.bundle import Bundle
from harness.report.audit.evidence import Evidence, LedgerEvidence
from harness.report.audit.grades import grade_faults, mark_faults
from harness.report.audit.limits import limit_faults
from harness.report.audit.solves import contradictions, solve_faults
from harness.report.corrected import corrected_rows
from harness.report.rows import Campaign, Row, claimed_rows
from harness.report.summary import summary_of
from harness.tracks.lean.recheck import OPEN_TO_RECHECK, worth_rechecking

_NOT_FROM_EVENTS = ("advisories", "flags", "not_a_score")  # These follow the auditor's own release of erdos.


@dataclass(frozen=True)
class Rechecked:
    """How many solves the record claims, how many were checked again, and how many a bundle cannot show."""

    claimed: int
    checked: int
    withheld: int


@dataclass
class Audit:
    name: str
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    events: int = 0
    campaign: Campaign | None = None
    """As worked out from the events."""
    proofs: dict[str, tuple[dict[str, Any], bytes]] = field(default_factory=dict)
    """Each solve's problem and files, for checking again."""
    rechecked: Rechecked | None = None

    def to_json(self) -> dict[str, Any]:
        report = summary_of(self.campaign) if self.campaign and not self.faults else None
        found = {"ok": not self.faults, "faults": self.faults, "notes": self.notes, "events": self.events}
        return {"name": self.name, **found, "rechecked": self.rechecked and vars(self.rechecked), "report": report}


def audit(evidence: Evidence, published: Sequence[str] = ()) -> Audit:
    """`published` are hashes known from elsewhere, a registration or a seal, that the chain must pass through."""
    auditor = _Auditor(evidence, Audit(evidence.name))
    with auditor.about(evidence.name):
        auditor.run(published)
    return auditor.result


class _Auditor:
    def __init__(self, evidence: Evidence, result: Audit) -> None:
        self.evidence, self.result = evidence, result
        self._whole: set[str] = set()
        self._settled: dict[str, list[Event]] = {}
        self._overrun = Decimal(0)

    def fault(self, where: str, text: str) -> None:
        self.result.faults.append(f"{where}: {text}.")

    @contextmanager
    def about(self, where: str) -> Iterator[None]:
        """A forged record can have any shape, and that is a fault like any other."""
        try:
            yield
        except (LookupError, ValueError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
            self.fault(where, f"its record cannot be read ({type(error).__name__}: {str(error)[:200]})")

    def blob(self, key: str) -> bytes:
        if (content := self.evidence.blob(key)) is None:
            raise LookupError(f"blob {key}")
        return content

    def json(self, key: str) -> Any:
        return json.loads(self.blob(key))

    def run(self, published: Sequence[str]) -> None:
        name = self.evidence.name
        events = self.evidence.events(name)
        self._check_links(name, events, "")
        if events[-1].hash != self.evidence.head or events[0].kind != "registered":
            self.fault(name, "its chain does not start and end where it should")
        for wanted in published:
            if (at := next((e.seq for e in events if e.hash == wanted.strip().lower()), None)) is None:
                self.fault(name, f"its chain does not hold the published hash {wanted}")
            elif at and (later := [event.kind for event in events[at + 1 :]]):
                self.result.notes.append(f"Added since the published seal: {', '.join(later[:20])}.")
            else:
                self.result.notes.append(f"It matches the published {'seal' if at else 'registration hash'}.")
        if not published:
            self.result.notes.append("Without --seal, this cannot show that the whole record was not written again.")
        registration = Registration(name, events[0].hash, self.json(events[0].blobs["settings"]), events)
        plan = self.json(events[0].blobs["plan"])
        problems = {problem["id"]: problem for problem in self.json(events[0].blobs["problems"])}
        hidden = {f"{name}/{number}" for number, entry in enumerate(plan, start=1) if entry[0] not in problems}
        self._check_blobs(events, hidden)
        self._check_denominator(registration, plan, problems)
        if isinstance(self.evidence, LedgerEvidence) and "hidden" in events[0].blobs:
            problems |= {problem["id"]: problem for problem in self.json(events[0].blobs["hidden"])}
        rows = self._attempts(registration, plan, problems, hidden) or claimed_rows(registration, self.blob)
        self.result.campaign = campaign = Campaign(registration, rows, self.blob, self.evidence.others())
        self._check_other_campaigns(campaign)
        self._check_totals(campaign)
        self._check_corrections(campaign)
        ledger = self.evidence.ledger if isinstance(self.evidence, LedgerEvidence) else None
        for text in grade_faults(campaign, ledger):
            self.fault(name, text)
        self._check_what_is_shown(campaign)

    def _check_links(self, chain: str, events: list[Event], previous: str) -> None:
        self.result.events += len(events)
        for position, event in enumerate(events):
            if (event.chain, event.seq) != (chain, position):
                return self.fault(chain, f"event {position} is missing or out of order")
            if event.hash != event.hash_after(previous):
                return self.fault(chain, f"event {position} does not match its hash")
            previous = event.hash
        return None

    def _check_blobs(self, events: list[Event], hidden: set[str]) -> None:
        for event in events:
            for name, key in event.blobs.items():
                if key in self._whole:
                    continue
                if is_intact := self.evidence.is_intact(key):
                    self._whole.add(key)
                elif is_intact is False or self.evidence.must_hold(
                    event, name, event.data.get("attempt", event.chain) in hidden
                ):
                    self.fault(event.chain, f"the blob {name!r} of event {event.seq} is missing or changed")

    def _check_denominator(self, registration: Registration, plan: list[Any], problems: dict[str, Any]) -> None:
        name, settings, data = registration.name, registration.settings, registration.events[0].data
        members = {key: value for key, value in settings["set"].items() if key != "name"}
        if digest(members) != data["set_hash"] or any(
            members["problems"].get(key) != digest(p) for key, p in problems.items()
        ):
            self.fault(name, "its problems are not those of the set's hash")
        if "reported" in settings:
            if plan:
                self.fault(name, "it mixes reported attempts with its own")
            return
        chosen, budget = {entry[0] for entry in plan} | problems.keys(), settings["budget"]
        repetitions = range(1, min(budget["attempts"], len(plan) + 1) + 1)
        everything = ([p, m["name"], r] for p in chosen for m in settings["models"] for r in repetitions)
        expected = list(islice(everything, len(plan) + 1))
        if sorted(plan) != sorted(expected) or len(plan) != data["planned"] or not chosen <= members["problems"].keys():
            self.fault(name, "its plan is not every problem by every model by every repetition")
        if (budget["max_usd"], budget["max_total_usd"]) != (data["attempt_cap"], data["cap"]):
            self.fault(name, "its caps are not its budget's")

    def _attempts(
        self, registration: Registration, plan: list[Any], problems: dict[str, Any], hidden: set[str]
    ) -> list[Row]:
        settings, rows = registration.settings, []
        ids = [f"{registration.name}/{number}" for number in range(1, len(plan) + 1)]
        for stray in sorted(set(self.evidence.chains()) - set(ids)):
            self.fault(stray, "it was never planned")
        seals = [(event, self.json(event.blobs["heads"])) for event in registration.of_kind("sealed")]
        if not any(event.data["complete"] for event, _ in seals):
            self.result.notes.append("The campaign has no closing seal, so its latest events are not bound to it.")
        models = {fields["name"]: ModelSpec(**fields) for fields in settings["models"]} if plan else {}
        budget = Budget.model_validate(settings["budget"]) if plan else None
        late = defaultdict(list)
        for event in registration.of_kind("late_usage"):
            late[event.data["attempt"]].append(event)
        for index, (attempt, planned) in enumerate(zip(ids, plan, strict=True)):
            assert budget
            with self.about(attempt):
                events, fault = self.evidence.events(attempt), partial(self.fault, attempt)
                self._check_links(attempt, events, registration.hash)
                self._check_blobs(events, hidden)
                events = [self._revealed(event) for event in events]
                money = Money(models[planned[1]], budget.max_usd, fault)
                rows.append(row := row_from_events(planned, attempt, events, money, late[attempt]))
                self._overrun += money.overrun
                if registration.of_kind("repriced"):
                    self._settled[attempt] = [event for event in events if event.kind == "settled"]
                hashes = [registration.hash, *(event.hash for event in events)]
                for seal, heads in seals:
                    length, head = heads[index]
                    if hashes[length : length + 1] != [head] or (
                        seal.data["complete"] and (length != len(events) or not row.has_ended)
                    ):
                        fault("its chain is not the one that was sealed")
                checked = [event for event in events if event.kind == "checked"]
                for text in solve_faults(row, checked, problems.get(row.problem), registration, self.json):
                    fault(text)
                for text in limit_faults(row, events, budget, models[row.model], registration.record_version):
                    fault(text)
                for text in mark_faults(row, events, settings["set"]["track"]):
                    fault(text)
                if row.problem in problems and (deciding := worth_rechecking(row.outcome, checked)):
                    self.result.proofs[attempt] = (problems[row.problem], self.blob(deciding.blobs["files"]))
        if hidden and isinstance(self.evidence, Bundle):
            self.result.notes.append(
                f"{len(hidden)} attempts are on hidden problems, whose texts and proofs are withheld."
            )
        return rows

    def _revealed(self, event: Event) -> Event:
        """A ledger holds an event's withheld fields, and a bundle does not."""
        if WITHHELD in event.blobs and isinstance(self.evidence, LedgerEvidence):
            return reveal(event, self.blob(event.blobs[WITHHELD]))
        return event

    def _check_other_campaigns(self, campaign: Campaign) -> None:
        """The registration and each seal list the campaigns that had run these problems by then."""
        registration = campaign.registration
        if registration.record_version < 2 and "reported" not in campaign.settings:
            self.result.notes.append("Its list of other campaigns is not bound to its hashes, as in older records.")
        for event in registration.events:
            if "others" in event.blobs:
                for other, models in self.json(event.blobs["others"]).items():
                    if campaign.others.get(other) != models:
                        self.fault(
                            registration.name, f"event {event.seq} lists the campaign {other}, which is left out"
                        )

    def _check_totals(self, campaign: Campaign) -> None:
        registration = campaign.registration
        cap = [registration.events[0], *registration.of_kind("cap_changed")][-1].data["cap"]
        total = sum(row.cost + row.unconfirmed + row.reserved for row in campaign.rows)
        if cap is not None and total > Decimal(cap) + self._overrun:
            self.fault(registration.name, f"it spent ${total}, past its cap of ${cap}")
        if self._overrun:
            self.result.notes.append(
                f"Providers billed ${written(self._overrun)} past reservations; those attempts are flagged."
            )
        if "reported" not in campaign.settings:
            for text in dict.fromkeys([*contradictions(campaign.rows), *contradictions(corrected_rows(campaign))]):
                self.fault(registration.name, text)

    def _check_corrections(self, campaign: Campaign) -> None:
        name, events = campaign.registration.name, campaign.registration.events
        for event in campaign.registration.of_kind("repriced"):
            api = next(
                m["model"].partition("/")[0] for m in campaign.settings["models"] if m["name"] == event.data["model"]
            )
            calls = {
                row.attempt: [e.data for e in self._settled[row.attempt]]
                for row in campaign.rows
                if row.model == event.data["model"]
            }
            for late in events[: event.seq]:
                if late.kind == "late_usage" and late.data["attempt"] in calls:
                    calls[late.data["attempt"]].append(late.data)
            changes = cost_changes(Prices(**self.json(event.blobs["prices"])), api, calls)
            if {key: written(usd) for key, usd in changes.items()} != self.json(event.blobs["changes"]):
                self.fault(name, f"the repricing in event {event.seq} does not follow from the usage")
        for event in campaign.registration.of_kind("rechecked"):
            if event.data["verdict"] not in tuple(Verdict):
                self.fault(name, f"the second check in event {event.seq} has no verdict that a kernel gives")
            elif (proof := self.result.proofs.get(event.data["attempt"])) is not None:
                receipt = self.json(event.blobs["receipt"])
                is_for_it = receipt["hashes"]["submission"] == digest(["Solution", json.loads(proof[1])])
                is_solve = event.data["verdict"] in ("proved", "disproved")
                if receipt["verdict"] != event.data["verdict"] or not is_for_it or receipt["certified"] != is_solve:
                    self.fault(name, f"the second check in event {event.seq} does not match its receipt")
            elif not any(
                row.attempt == event.data["attempt"]
                and row.problem not in campaign.problems()
                and row.outcome in OPEN_TO_RECHECK
                for row in campaign.rows
            ):
                self.fault(name, f"event {event.seq} checks an attempt again that had nothing to check")

    def _check_what_is_shown(self, campaign: Campaign) -> None:
        """Reports come from a ledger's sums, or from the file in a bundle. Both must be what the events give."""
        name, evidence = campaign.registration.name, self.evidence
        if isinstance(evidence, Bundle):
            ours = json.loads(json.dumps(summary_of(campaign)))
            if not _bears_out(
                ours, {key: value for key, value in evidence.report.items() if key not in _NOT_FROM_EVENTS}
            ):
                self.fault(name, "the report in the bundle is not what its events give")
        elif isinstance(evidence, LedgerEvidence) and "reported" not in campaign.settings:
            records = {record.id: record for record in evidence.ledger.attempts(name)}
            for row in campaign.rows:
                if (record := records.pop(row.attempt, None)) is None:
                    self.fault(row.attempt, "it is missing from the ledger's table of attempts")
                elif not _is_running(record) and _as_shown(Row.of(record)) != _as_shown(row):
                    self.fault(row.attempt, "the ledger's sums for it are not what its events give")
            for stray in records:
                self.fault(stray, "it is in the ledger's table of attempts, and its events do not bear it out")


def _is_running(record: AttemptRecord) -> bool:
    return not record.outcome and is_held(record.owner, record.lease_until)


def _as_shown(row: Row) -> Row:
    """The clocks of an attempt that has not ended run on between its events."""
    return row if row.has_ended else replace(row, wall_seconds=0, working_seconds=0, checker_seconds=0, facts={})


def _bears_out(ours: Any, theirs: Any) -> bool:
    """Equal, but that a later release may have more keys."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return all(key in ours and _bears_out(ours[key], value) for key, value in theirs.items())
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(_bears_out, ours, theirs))
    return bool(ours == theirs)
