"""Working a campaign's figures out again from its events, and naming whatever does not hold."""

from harness.report.audit.bundle import Bundle, write_bundle
from harness.report.audit.campaign import Audit, audit
from harness.report.audit.evidence import Evidence, LedgerEvidence

__all__ = ["Audit", "Bundle", "Evidence", "LedgerEvidence", "audit", "write_bundle"]
