"""The ledger as the server may show it: a hidden problem keeps its place in the figures and loses its name."""

from dataclasses import dataclass, replace

from harness.ledger import AttemptRecord, Ledger
from harness.ledger.states import CampaignRecord
from harness.problems.reviews import reviews_of
from harness.records.events import now_ms
from harness.records.problem import Problem
from harness.records.report import CampaignStatus, Findings, Report
from harness.records.reviews import Reviews
from harness.records.rows import Campaign, Row
from harness.records.secrecy import aliases_of, masked
from harness.report.figures.corrected import apply_corrections
from harness.report.figures.reading import read_campaign
from harness.report.figures.summary import summary_of
from harness.report.live.status import campaign_status
from harness.services.campaigns.auditing import audit_record
from harness.web.refusals import not_found


@dataclass(frozen=True)
class FinishedAudit:
    findings: Findings
    at: int
    """When it began, in milliseconds since 1970."""
    campaign: CampaignRecord
    events: int
    """How many events the campaign and its attempts had then."""


class Reader:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._audits: dict[str, FinishedAudit] = {}

    def names(self) -> list[str]:
        return [campaign.name for campaign in reversed(self._ledger.campaigns())]

    def _masks(self, name: str) -> dict[str, str]:
        if name not in self.names():
            raise not_found("campaign")
        return aliases_of(self._ledger.registration(name))

    def campaign(self, name: str) -> Campaign:
        if name not in self.names():
            raise not_found("campaign")
        return masked(read_campaign(self._ledger, name))

    def report(self, name: str) -> Report:
        return summary_of(self.campaign(name))

    def status(self, name: str) -> CampaignStatus:
        masks = self._masks(name)
        status = campaign_status(self._ledger, name)
        has_hidden_attempts = any(each.problem in masks for each in self._ledger.attempts(name))
        if (
            has_hidden_attempts and status["message"]
        ):  # A provider's error can quote a hidden problem.
            status["message"] = "It is paused. `erdos status` says why."
        for attempt in status["attempts"]:
            attempt["is_hidden"] = attempt["problem"] in masks
            if attempt["is_hidden"]:
                attempt["problem"] = masks[attempt["problem"]]
                attempt["message"] = ""
                attempt["activity"] = attempt["activity"] and attempt["state"]
                attempt["latest_lemmas"] = []
        return status

    def attempt(self, name: str, number: int) -> AttemptRecord:
        masks = self._masks(name)
        if not 0 < number <= self._ledger.registration(name).registered.planned:
            raise not_found("attempt")
        record = self._ledger.attempt(f"{name}/{number}")
        if record.problem in masks:
            raise not_found("attempt, or it is on a hidden problem")
        return record

    def public_attempts(self, name: str) -> list[AttemptRecord]:
        masks = self._masks(name)
        return [record for record in self._ledger.attempts(name) if record.problem not in masks]

    def audit(self, name: str, *, afresh: bool = False) -> FinishedAudit:
        """Return the findings, and when they were worked out.

        An audit reads every blob, so it is done again only on request, or when the campaign or its events change.
        """
        masks = self._masks(name)
        campaign = self._ledger.campaign(name)
        events = self._ledger.count_events(name)
        last = self._audits.get(name)
        if afresh or last is None or last.campaign != campaign or last.events != events:
            started = now_ms()
            result = audit_record(self._ledger, name)
            result.faults = [
                f"{name}: a fault about a hidden problem."
                if any(hidden in fault for hidden in masks)
                else fault
                for fault in result.faults
            ]
            self._audits[name] = FinishedAudit(
                findings=result.findings(), at=started, campaign=campaign, events=events
            )
        return self._audits[name]

    def reviews(self, problem: Problem) -> Reviews:
        return reviews_of(self._ledger, [problem])[problem.id]

    def history(self, problem: Problem) -> list[Row]:
        """Return every attempt at this very statement, in any campaign, the latest campaign first."""
        rows = []
        for name in self.names():
            registration = self._ledger.registration(name)
            public = {} if registration.settings.reported else registration.public_problems
            same = {
                key
                for key, each in public.items()
                if each.statement_digest == problem.statement_digest
            }
            if same:
                # An amendment's attempts are on another statement.
                campaign = replace(self.campaign(name), amendments=[])
                rows += [row for row in apply_corrections(campaign).every if row.problem in same]
        return rows
