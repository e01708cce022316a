"""Rows as a campaign's corrections leave them."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

from harness.checker import Verdict
from harness.ledger import Outcome
from harness.report.graded import graded_rows
from harness.report.rows import Campaign, Row

OVER_CAP = "solved_over_cap"
REJECTED_ON_RECHECK = "rejected_on_recheck"
_AFTER_RECHECK = {Verdict.REJECTED: REJECTED_ON_RECHECK, Verdict.UNDECIDED: Outcome.UNDECIDED}
_KINDS = ("repriced", "rechecked", "retired", "noted")


def corrected_rows(campaign: Campaign) -> list[Row]:
    return with_corrections(campaign, graded_rows(campaign))


def after_rechecks(campaign: Campaign, rows: list[Row]) -> Iterator[Row]:
    """Each row with the verdict of its latest recorded recheck, if it has one."""
    rechecked = {event.data["attempt"]: event.data for event in campaign.registration.of_kind("rechecked")}
    for row in rows:
        if found := rechecked.get(row.attempt):
            outcome = _AFTER_RECHECK.get(found["verdict"], found["verdict"])
            row = replace(row, outcome=outcome, facts=row.facts | {"kernels": found["kernels"]})
        yield row


def with_corrections(campaign: Campaign, graded: list[Row]) -> list[Row]:
    """Of several corrections of one kind to one thing, the last stands."""
    registration = campaign.registration
    retired = {event.data["problem"] for event in registration.of_kind("retired")}
    repriced = {event.data["model"]: event.blobs["changes"] for event in registration.of_kind("repriced")}
    changes = {attempt: Decimal(usd) for key in repriced.values() for attempt, usd in campaign.json(key).items()}
    if not (retired or changes or registration.of_kind("rechecked")):
        return graded
    rows = []
    for row in after_rechecks(campaign, graded):
        if change := changes.get(row.attempt):
            row = replace(row, cost=row.cost + change)
            if row.solved and row.cost > Decimal(campaign.settings["budget"]["max_usd"]):
                row.outcome = OVER_CAP
        if row.problem not in retired:
            rows.append(row)
    return rows


def corrections(campaign: Campaign, rows: list[Row]) -> list[dict[str, Any]]:
    listed = []
    for event in campaign.registration.events:
        if event.kind in _KINDS:
            entry = {"kind": event.kind, "at": event.at, "hash": event.hash, **event.data}
            if event.kind == "repriced":
                over = [row for row in rows if row.outcome == OVER_CAP and row.model == event.data["model"]]
                entry["solves_over_cap"] = [{"attempt": row.attempt, "cost_usd": str(row.cost)} for row in over]
            listed.append(entry)
    return listed
