"""Working a campaign's figures out again from its events, and naming whatever does not hold."""

from harness.report.audit.campaign import Audit, audit
from harness.report.audit.evidence import Bundle, Evidence, LedgerEvidence, write_bundle

__all__ = ["Audit", "Bundle", "Evidence", "LedgerEvidence", "audit", "write_bundle"]
