"""The audit of the figures that a ledger or a bundle shows."""

from dataclasses import replace

from harness.audit.bundle import Bundle
from harness.audit.bundled_report import follows_from_the_events
from harness.audit.evidence import Evidence, LedgerEvidence
from harness.audit.result import Audit
from harness.ledger import AttemptRecord
from harness.records.attempt_events import Facts
from harness.records.rows import Campaign, Row
from harness.report.figures.reading import row_of


def check_what_is_shown(evidence: Evidence, campaign: Campaign, result: Audit) -> None:
    """Reports come from a ledger's sums, or from the file in a bundle. Both must be what the events give."""
    name = campaign.registration.name
    if isinstance(evidence, Bundle):
        if not follows_from_the_events(evidence.report, campaign):
            result.fault(name, "the report in the bundle is not what its events give")
    elif isinstance(evidence, LedgerEvidence) and not campaign.settings.reported:
        records = {record.id: record for record in evidence.ledger.attempts(name)}
        for row in campaign.rows:
            record = records.pop(row.attempt, None)
            if record is None:
                result.fault(row.attempt, "it is missing from the ledger's table of attempts")
            elif not _is_running(record) and _as_shown(row_of(record)) != _as_shown(row):
                result.fault(row.attempt, "the ledger's sums for it are not what its events give")
        for stray in records:
            result.fault(
                stray,
                "it is in the ledger's table of attempts, and its events do not bear it out",
            )


def _is_running(record: AttemptRecord) -> bool:
    return not record.outcome and record.is_leased


def _as_shown(row: Row) -> Row:
    """The clocks of an attempt that has not ended run on between its events."""
    if row.has_ended:
        return row
    return replace(row, wall_seconds=0, working_seconds=0, checker_seconds=0, facts=Facts())
