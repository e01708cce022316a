"""A whole audit, from a name to its findings."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness.errors import BadInput
from harness.problems.importers import require_new
from harness.problems.problem import HIDDEN
from harness.report.audit.bundle import Bundle
from harness.report.audit.campaign import audit
from harness.report.audit.evidence import LedgerEvidence
from harness.report.audit.recheck import recheck_solves
from harness.report.rows import Campaign, open_ledger_for
from harness.report.transcript import write_proof
from harness.tracks import Setup


async def audit_named(
    name: str,
    results: str,
    published: Sequence[str],
    recheck_with: Setup | None,
    seconds: float | None,
    save: Path | None = None,
) -> dict[str, Any]:
    """`name` is a campaign in `results`, or the path of a bundle."""
    if malformed := [each for each in published if not re.fullmatch(r"[0-9a-fA-F]{64}", each.strip())]:
        raise BadInput(f"{malformed[0][:70]!r} is not a seal. Give all 64 of its digits.")
    if save:
        require_new(save)
    with open_ledger_for([name], results) as ledger:
        result = audit(LedgerEvidence(ledger, name) if ledger else Bundle(Path(name)), published)
        if recheck_with and not result.faults:
            await recheck_solves(result, ledger, recheck_with, seconds)
        elif result.campaign and any(row.solved for row in result.campaign.rows):
            result.notes.append("Nothing was checked or graded again; --recheck does that.")
        if save and not result.faults:
            public = {key: proof for key, proof in result.proofs.items() if proof[0].get("split") != HIDDEN}
            for attempt, (problem, files) in public.items():
                write_proof(
                    save / attempt.rpartition("/")[2], json.loads(files), {"Challenge.lean": problem["statement"]}
                )
            result.notes.append(f"{len(public)} proofs are in {save}, by their attempts' numbers.")
        return result.to_json()


def campaign_in(bundle: str) -> Campaign:
    """As its events give it."""
    if (result := audit(Bundle(Path(bundle)))).faults or not result.campaign:
        raise BadInput(f"{bundle} fails its audit, so no report can be made of it. See: erdos audit {bundle}")
    return result.campaign
