"""The audit of a whole campaign."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial

from harness.audit import reviews
from harness.audit.amendments import amendment_faults, amendment_notes, evidence_of_amendment
from harness.audit.attempt import Account, row_from_events
from harness.audit.bundle import Bundle
from harness.audit.chains import NOTHING_PUBLISHED, ChainAudit
from harness.audit.corrections import correction_faults
from harness.audit.denominator import denominator_faults
from harness.audit.evidence import Evidence, LedgerEvidence
from harness.audit.grades import grade_faults
from harness.audit.limits import limit_faults
from harness.audit.result import Audit
from harness.audit.shown import check_what_is_shown
from harness.audit.stamps import NO_TRUST, StampAudit, StampTrust
from harness.inputs.quantities import show_count
from harness.interfaces.registries import PROVIDERS, TRACKS, track_named
from harness.interfaces.track_audit import AuditedAttempt
from harness.ledger import Planned
from harness.ledger.withholding import reveal
from harness.metering.price_rises import Rise, read_rise
from harness.records.attempt_events import Bill, Settled
from harness.records.campaign_events import (
    CapChanged,
    LateUsage,
    PricesRaised,
    Registered,
    Repriced,
    Sealed,
)
from harness.records.events import Body, Event, of_kind
from harness.records.money import money
from harness.records.problem import Problem
from harness.records.registration import Registration, Settings
from harness.records.rows import Campaign, Row, claimed_rows
from harness.records.secrecy import WITHHELD, hidden_attempts
from harness.report.figures.corrected import corrected_rows
from harness.report.figures.reading import amendment_names, campaign_of, track_of


def audit(evidence: Evidence, published: Sequence[str] = (), trust: StampTrust = NO_TRUST) -> Audit:
    """Check a campaign's record, and return every fault that is found.

    `published` are hashes known from elsewhere, of a registration or a seal, that the chain must pass through.
    """
    auditor = _Auditor(evidence, Audit(evidence.name))
    with auditor.result.about(evidence.name):
        auditor.run(published, trust)
    return auditor.result


class _Auditor:
    def __init__(self, evidence: Evidence, result: Audit) -> None:
        self.evidence = evidence
        self.result = result
        self._chains = ChainAudit(evidence, result)
        self._bills: dict[str, list[Event[Bill]]] = {}
        self._overrun = Decimal(0)

    def blob(self, key: str) -> bytes:
        content = self.evidence.blob(key)
        if content is None:
            raise LookupError(f"blob {key}")
        return content

    def run(self, published: Sequence[str], trust: StampTrust) -> None:
        name = self.evidence.name
        events = self.evidence.events(name)
        self._chains.check_links(name, events, "")
        if events[-1].hash != self.evidence.head or events[0].kind != Registered.KIND:
            self.result.fault(name, "its chain does not start and end where it should")
        self._chains.check_published(
            name, events, [*published, *(each.hash for each in trust.published)]
        )
        registration = Registration(events, self.blob)
        registered = registration.registered
        plan = [Planned(*entry) for entry in registration.json(registered.plan)]
        by_attempt = {f"{name}/{number}": planned for number, planned in enumerate(plan, start=1)}
        hidden = hidden_attempts(
            registration, {attempt: each.problem for attempt, each in by_attempt.items()}
        )
        self._chains.check_blobs(events, hidden)
        for text in denominator_faults(registration, plan):
            self.result.fault(name, text)
        problems = dict(registration.public_problems)
        if isinstance(self.evidence, LedgerEvidence) and registered.hidden:
            problems |= {
                fields["id"]: Problem(**fields) for fields in registration.json(registered.hidden)
            }
        stamps = StampAudit(registration, trust)
        rows = self._attempts(registration, by_attempt, problems, hidden, stamps)
        rows = rows or claimed_rows(registration)
        campaign = campaign_of(registration, rows, self.evidence.others())
        campaign = replace(campaign, reviews=reviews.reviews_in(self.evidence, registration))
        self.result.notes += [reviews.NOT_BOUND] if campaign.reviews else []
        campaign = self._with_amendments(campaign, trust)
        self.result.campaign = campaign
        self.result.notes += _missing_plug_ins(registration.settings)
        self._check_other_campaigns(campaign)
        self._check_parents(registration)
        self._check_totals(campaign)
        self._check_corrections(campaign)
        ledger = self.evidence.ledger if isinstance(self.evidence, LedgerEvidence) else None
        for text in grade_faults(campaign, ledger):
            self.result.fault(name, text)
        check_what_is_shown(self.evidence, campaign, self.result)
        self._check_stamps(stamps)

    def _check_stamps(self, stamps: StampAudit) -> None:
        for text in stamps.campaign_faults():
            self.result.fault(self.evidence.name, text)
        self.result.unverified_stamps += stamps.unverified
        self.result.notes += stamps.notes_on_dates()
        if not self.result.faults:
            self.result.notes += stamps.notes_on_stamps()

    def _attempts(
        self,
        registration: Registration,
        plan: dict[str, Planned],
        problems: dict[str, Problem],
        hidden: set[str],
        stamps: StampAudit,
    ) -> list[Row]:
        settings = registration.settings
        rows = []
        track = track_named(settings.set.track)
        models = {model.name: model for model in settings.models}
        for stray in sorted(set(self.evidence.chains()) - plan.keys()):
            self.result.fault(stray, "it was never planned")
        seals = [
            (seal, registration.json(seal.body.heads)) for seal in registration.of_kind(Sealed)
        ]
        rises = [
            (event.at, read_rise(event.body, self.blob))
            for event in registration.of_kind(PricesRaised)
        ]
        self.result.notes += _notes_on_seals_and_prices(registration, [rise for _, rise in rises])
        late = defaultdict(list)
        for event in registration.of_kind(LateUsage):
            late[event.body.attempt].append(event)
        for index, (attempt, planned) in enumerate(plan.items()):
            with self.result.about(attempt):
                budget = registration.budget
                model = models[planned.model]
                problem = problems.get(planned.problem)
                events = self.evidence.events(attempt)
                fault = partial(self.result.fault, attempt)
                self._chains.check_links(attempt, events, registration.start_of_attempts)
                self._chains.check_blobs(events, hidden)
                events = [self._revealed(event) for event in events]
                account = Account(model=model, cap=budget.max_usd, fault=fault, rises=rises)
                row = row_from_events(planned, attempt, events, account, late[attempt])
                rows.append(row)
                self._overrun += account.overrun
                if registration.of_kind(Repriced):
                    self._bills[attempt] = list(of_kind(events, Settled))
                hashes = [registration.start_of_attempts, *(event.hash for event in events)]
                for seal, heads in seals:
                    length, head = heads[index]
                    is_open = length != len(events) or not row.has_ended
                    if hashes[length : length + 1] != [head] or (seal.body.complete and is_open):
                        fault("its chain is not the one that was sealed")
                    for text in stamps.sealing_faults(seal, events[:length]):
                        fault(text)
                audited = AuditedAttempt(row, events, problem, registration)
                for text in itertools.chain(
                    stamps.attempt_faults(events),
                    track.auditing.attempt_faults(audited),
                    limit_faults(row, events, budget, model, settings.record_version),
                ):
                    fault(text)
                files = problem and track.auditing.deciding_files(row.outcome, events)
                if problem and files:
                    self.result.proofs[attempt] = (problem, self.blob(files))
        if hidden and isinstance(self.evidence, Bundle):
            self.result.notes.append(
                f"Texts and proofs are withheld for {show_count(len(hidden), 'attempt')} on hidden problems."
            )
        if isinstance(self.evidence, Bundle):
            self.result.notes += self.evidence.notes()
        return rows

    def _revealed(self, event: Event[Body]) -> Event[Body]:
        """Return the event with its withheld fields put back, if the evidence is a ledger. A bundle lacks them."""
        if WITHHELD in event.blobs and isinstance(self.evidence, LedgerEvidence):
            return reveal(event, self.blob(event.blobs[WITHHELD]))
        return event

    def _check_other_campaigns(self, campaign: Campaign) -> None:
        """The registration and each seal list the campaigns that had run these problems by then."""
        registration = campaign.registration
        if campaign.settings.record_version < 2 and not campaign.settings.reported:
            self.result.notes.append(
                "Its list of other campaigns is not bound to its hashes, as in older records."
            )
        for event in registration.events:
            if isinstance(event.body, Registered | Sealed) and event.body.others:
                for other, models in registration.json(event.body.others).items():
                    if campaign.others.get(other) != models:
                        self.result.fault(
                            registration.name,
                            f"event {event.seq} lists the campaign {other}, which is left out",
                        )

    def _with_amendments(self, campaign: Campaign, trust: StampTrust) -> Campaign:
        """Audit each amendment as a campaign of its own, and return the campaign with them."""
        amendments = []
        for name in amendment_names(campaign.registration):
            found = audit(
                evidence_of_amendment(self.evidence, name), trust=StampTrust(roots=trust.roots)
            )
            self.result.faults += found.faults
            self.result.events += found.events
            self.result.unverified_stamps += found.unverified_stamps
            self.result.proofs |= found.proofs
            # An amendment needs no published seal, since the campaign's own covers it.
            self.result.notes += [
                f"{name}: {note}" for note in found.notes if note != NOTHING_PUBLISHED
            ]
            if not found.campaign or found.name != name or found.campaign.amendments:
                raise LookupError(f"its amendment {name}")
            amendments.append(found.campaign)
        campaign = replace(campaign, amendments=amendments)
        for text in amendment_faults(campaign):
            self.result.fault(campaign.registration.name, text)
        self.result.notes += amendment_notes(campaign)
        return campaign

    def _check_parents(self, registration: Registration) -> None:
        parents = registration.settings.parents
        if not parents:
            return
        if not isinstance(self.evidence, LedgerEvidence):
            self.result.notes.append(
                "The attempts that it continues, and their costs, are in their own campaign's bundle."
            )
            return
        for parent in parents:
            if [event.hash for event in self.evidence.events(parent.attempt)[-1:]] != [parent.head]:
                self.result.fault(
                    registration.name, f"{parent.attempt} is not the attempt that it continued"
                )

    def _check_totals(self, campaign: Campaign) -> None:
        registration = campaign.registration
        track = track_of(campaign)
        cap = [
            registration.registered.cap,
            *(each.cap for each in registration.bodies(CapChanged)),
        ][-1]
        total = sum(row.cost.total + row.reserved for row in campaign.rows)
        if cap is not None and total > cap + self._overrun:
            self.result.fault(registration.name, f"it spent ${total}, past its cap of ${cap}")
        if self._overrun:
            self.result.notes.append(
                f"Providers billed ${money(self._overrun)} past reservations; those attempts are flagged."
            )
        if not campaign.settings.reported:
            faults = [
                *track.auditing.campaign_faults(campaign.rows),
                *track.auditing.campaign_faults(corrected_rows(campaign)),
            ]
            for text in dict.fromkeys(faults):
                self.result.fault(registration.name, text)

    def _check_corrections(self, campaign: Campaign) -> None:
        for text in correction_faults(campaign, self._bills, self.result.proofs):
            self.result.fault(campaign.registration.name, text)


def _missing_plug_ins(settings: Settings) -> Iterator[str]:
    """Say what the audit had to take on trust."""
    if TRACKS.find(settings.set.track) is None:
        yield f"The track {settings.set.track} is not installed, so its own figures and its marking are not checked."
    for name in dict.fromkeys(
        each.provider for model in settings.models for each in model.with_helper if each.prices
    ):
        if PROVIDERS.find(name) is None:
            yield f"The provider {name} is not installed, so costs are worked out from the recorded token counts."


def _notes_on_seals_and_prices(registration: Registration, rises: Sequence[Rise]) -> Iterator[str]:
    if not registration.is_complete and registration.seal_event:
        yield "The campaign is unfinished. Its seal binds its events so far."
    elif not registration.is_complete:
        yield "The campaign has no closing seal, so its latest events are not bound to it."
    for rise in rises:
        yield f"The prices of {rise.model} were raised by a later list: {rise.prices.source}."
