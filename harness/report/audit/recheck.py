"""The slow part of an audit: putting every accepted proof through the checker again."""

from harness.report.audit.campaign import Audit
from harness.report.corrected import corrected_rows
from harness.tracks import Setup
from harness.tracks.lean.recheck import recheck


async def recheck_solves(result: Audit, setup: Setup, seconds: float) -> None:
    assert result.campaign
    settings = result.campaign.settings
    solves = {
        row.attempt: row.outcome
        for row in corrected_rows(result.campaign)
        if row.solved and row.attempt in result.proofs
    }
    receipts = await recheck(
        settings, {key: result.proofs[key] for key in solves}, setup, seconds, same_environment=False
    )
    for attempt, receipt in receipts.items():
        if receipt.verdict != solves[attempt]:
            result.faults.append(
                f"{attempt}: it is recorded as {solves[attempt]}, and is now {receipt.verdict}. {receipt.message}"
            )
    result.notes.append(f"{len(receipts)} proofs were checked again.")
    if any(each.hashes["environment"] != settings["fingerprint"]["environment"] for each in receipts.values()):
        result.notes.append("They were checked in an environment whose hash is not the campaign's.")
