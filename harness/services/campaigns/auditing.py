"""A whole audit, from a name to its findings."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from harness.audit.bundle import Bundle
from harness.audit.campaign import audit
from harness.audit.evidence import LedgerEvidence
from harness.audit.result import Audit
from harness.audit.stamps import NO_TRUST, StampTrust
from harness.errors import BadInput
from harness.inputs.quantities import show_count
from harness.interfaces.track_audit import RecheckRequest
from harness.lean.checker import challenge_sources
from harness.ledger import Ledger
from harness.problems.writing import require_new
from harness.records.address import is_pinned_address
from harness.records.report import AuditReport
from harness.records.rows import Campaign
from harness.records.secrecy import is_hidden
from harness.records.setup import Setup
from harness.report.figures.corrected import count_recorded_solves
from harness.report.live.transcript import write_proof
from harness.services.campaigns.rechecking import recheck_every_part
from harness.services.campaigns.reports import open_ledger_for
from harness.services.checking.projects import Consent, choose_project, refuse_to_fetch


async def audit_named(
    name: str,
    results: str,
    published: Sequence[str],
    recheck_with: Setup | None,
    seconds: float | None,
    save: Path | None = None,
    consent: Consent = refuse_to_fetch,
    *,
    trust: StampTrust = NO_TRUST,
) -> AuditReport:
    """`name` is a campaign in `results`, or the path of a bundle."""
    malformed = [each for each in published if not re.fullmatch(r"[0-9a-fA-F]{64}", each.strip())]
    if malformed:
        raise BadInput(f"{malformed[0][:70]!r} is not a seal. Give all 64 of its digits.")
    if save:
        require_new(save)
    with open_ledger_for([name], results) as ledger:
        evidence = LedgerEvidence(ledger, name) if ledger else Bundle(Path(name))
        result = audit(evidence, published, trust)
        is_reported = bool(result.campaign and result.campaign.settings.reported)
        has_solves = result.campaign and any(row.solved for row in result.campaign.all_rows)
        if has_solves and is_reported:
            result.notes.append("Its solves are outside claims, whose proofs are not on record.")
        elif has_solves and not recheck_with:
            result.notes.append("No solve was checked or graded again, as --no-recheck asked.")
        if recheck_with and result.campaign and not (result.faults or is_reported):
            setup = _with_a_project(
                recheck_with, result.campaign, consent, is_our_own=ledger is not None
            )
            request = RecheckRequest(result.campaign, result.proofs, ledger, setup, seconds)
            again = await recheck_every_part(request)
            result.rechecked = again.counts
            result.faults += again.faults
            result.notes += again.notes
        if save and not result.faults:
            public = {key: proof for key, proof in result.proofs.items() if not is_hidden(proof[0])}
            for attempt, (problem, files) in public.items():
                write_proof(
                    save / attempt.removeprefix(f"{result.name}/"),
                    json.loads(files),
                    challenge_sources(problem.statement).files,
                )
            if public:
                result.notes.append(
                    f"Saved {show_count(len(public), 'proof')} in {save}, each under its attempt's number."
                )
            else:
                result.notes.append("There is no proof to save.")
        return result.to_json()


def audit_record(ledger: Ledger, name: str) -> Audit:
    """Audit a campaign's record, and check none of its solves again."""
    return audit(LedgerEvidence(ledger, name))


def _with_a_project(
    setup: Setup, campaign: Campaign, consent: Consent, *, is_our_own: bool
) -> Setup:
    """Unless the auditor names a project, use the campaign's. A folder that a bundle names is never opened."""
    registered = campaign.registration.current_setup.project
    if setup.project or not registered or not count_recorded_solves(campaign):
        project = choose_project(setup.project)
    elif is_our_own:
        project = registered
    elif is_pinned_address(registered):
        project = choose_project(None, registered, consent)
    else:
        project = None
    return setup.model_copy(update={"project": project})
