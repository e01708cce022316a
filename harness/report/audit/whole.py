"""A whole audit, from a name to its findings."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from harness.ledger import Ledger
from harness.report.audit.campaign import audit
from harness.report.audit.evidence import Bundle, LedgerEvidence
from harness.report.audit.recheck import recheck_solves
from harness.tracks import Setup


async def audit_named(
    name: str, results: str, published: Sequence[str], recheck_with: Setup | None, seconds: float
) -> dict[str, Any]:
    """`name` is a campaign in `results`, or the path of a bundle."""
    with nullcontext() if name.lower().endswith(".zip") or "/" in name else Ledger(results) as ledger:
        result = audit(LedgerEvidence(ledger, name) if ledger else Bundle(Path(name)), published)
        if recheck_with and not result.faults:
            await recheck_solves(result, ledger, recheck_with, seconds)
        return result.to_json()
