"""The ledger as the server may show it: a hidden problem keeps its place in the figures and loses its name."""

from dataclasses import replace
from typing import Any

from harness.ledger import AttemptRecord, Ledger
from harness.ledger.registration import Registration
from harness.problems.problem import Problem
from harness.report.audit import LedgerEvidence, audit
from harness.report.corrected import corrected_rows
from harness.report.rows import Campaign, Row
from harness.report.status import campaign_status
from harness.web.refusals import not_found


class Reader:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._audits: dict[str, tuple[object, dict[str, Any]]] = {}

    def names(self) -> list[str]:
        return [campaign.name for campaign in reversed(self._ledger.campaigns())]

    def _masks(self, name: str) -> dict[str, str]:
        if name not in self.names():
            raise not_found("campaign")
        registration = Registration.read(self._ledger, name)
        shown = {problem["id"] for problem in registration.blob(self._ledger, "problems")}
        unshown = [each for each in registration.settings["set"]["problems"] if each not in shown]
        return {each: f"hidden {number}" for number, each in enumerate(unshown, start=1)}

    def campaign(self, name: str) -> Campaign:
        masks, campaign = self._masks(name), Campaign.read(self._ledger, name)
        for row in campaign.rows:
            if row.problem in masks:
                row.problem, row.facts = (
                    masks[row.problem],
                    {k: v for k, v in row.facts.items() if k not in ("message", "flag")},
                )
        events = [
            replace(event, data=event.data | {"problem": masks[event.data["problem"]]})
            if event.data.get("problem") in masks
            else event
            for event in campaign.registration.events
        ]
        return replace(campaign, registration=replace(campaign.registration, events=events), aliases=masks)

    def status(self, name: str) -> dict[str, Any]:
        masks, status = self._masks(name), campaign_status(self._ledger, name)
        if masks and status["message"]:  # A provider's error can quote a hidden problem.
            status["message"] = "It is paused. `erdos status` says why."
        for attempt in status["attempts"]:
            attempt["is_hidden"] = attempt["problem"] in masks
            if attempt["is_hidden"]:
                attempt |= {"problem": masks[attempt["problem"]], "message": ""}
        return status

    def attempt(self, name: str, number: int) -> AttemptRecord:
        masks = self._masks(name)
        if not 0 < number <= Registration.read(self._ledger, name).events[0].data["planned"]:
            raise not_found("attempt")
        if (record := self._ledger.attempt(f"{name}/{number}")).problem in masks:
            raise not_found("attempt, or it is on a hidden problem")
        return record

    def audit(self, name: str) -> dict[str, Any]:
        """It reads every blob, so it is done again only when the campaign has moved."""
        masks, state = self._masks(name), self._ledger.campaign(name)
        if name not in self._audits or self._audits[name][0] != state:
            result = audit(LedgerEvidence(self._ledger, name))
            faults = [
                f"{name}: a fault about a hidden problem." if any(map(f.__contains__, masks)) else f
                for f in result.faults
            ]
            self._audits[name] = (
                state,
                {"name": name, "ok": not faults, "faults": faults, "notes": result.notes, "events": result.events},
            )
        return self._audits[name][1]

    def history(self, problem: Problem) -> list[Row]:
        """Every attempt at this very statement, in any campaign."""
        rows = []
        for name in self.names():
            if Registration.read(self._ledger, name).settings["set"]["problems"].get(problem.id) == problem.digest:
                campaign = self.campaign(name)
                corrected = {row.attempt: row for row in corrected_rows(campaign)}
                rows += [
                    corrected.get(r.attempt) or replace(r, outcome="retired")
                    for r in campaign.rows
                    if r.problem == problem.id
                ]
        return rows
