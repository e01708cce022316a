"""The slow part of an audit: putting every proof through the checker again, or every answer through the grader."""

import asyncio

from harness.ledger import Ledger, Outcome
from harness.report.audit.campaign import Audit, Rechecked
from harness.report.corrected import after_rechecks
from harness.tracks import Setup
from harness.tracks.answers import answer_of
from harness.tracks.lean.recheck import recheck
from harness.tracks.questions import mark
from harness.tracks.registered import registered_problems


async def recheck_solves(result: Audit, ledger: Ledger | None, setup: Setup, seconds: float | None) -> None:
    """Every solve that a report could show is checked, also one on a retired problem or past a corrected price."""
    assert result.campaign
    if result.campaign.track != "lean":
        await _mark_again(result, ledger)
        return
    settings, public = result.campaign.settings, result.campaign.problems()
    solves = [row for row in after_rechecks(result.campaign, result.campaign.rows) if row.solved]
    cases = {row.attempt: result.proofs[row.attempt] for row in solves if row.attempt in result.proofs}
    receipts = await recheck(settings, cases, setup, seconds, same_environment=False)
    withheld = 0
    for row in solves:
        if (receipt := receipts.get(row.attempt)) is None and row.problem not in public and not ledger:
            withheld += 1
        elif receipt is None:
            result.faults.append(f"{row.attempt}: it is recorded as {row.outcome}, and has no proof to check again.")
        elif receipt.verdict != row.outcome:
            now = f"{receipt.verdict}. {receipt.message}"
            result.faults.append(f"{row.attempt}: it is recorded as {row.outcome}, and is now {now}")
    result.rechecked = Rechecked(claimed=len(solves), checked=len(receipts), withheld=withheld)
    result.notes.append(f"{len(receipts)} proofs were checked again.")
    result.notes.append(f"Solves claimed: {len(solves)}. Checked again: {len(receipts)}. Hidden: {withheld}.")
    if any(each.hashes["environment"] != settings["fingerprint"]["environment"] for each in receipts.values()):
        result.notes.append("They were checked in an environment whose hash is not the campaign's.")


async def _mark_again(result: Audit, ledger: Ledger | None) -> None:
    assert result.campaign
    claimed = sum(row.solved for row in result.campaign.rows)
    if ledger is None:
        result.rechecked = Rechecked(claimed=claimed, checked=0, withheld=claimed)
        result.notes.append(f"A bundle holds no stored answers, so 0 of {claimed} right answers were graded again.")
        return
    problems = {problem.id: problem for problem in registered_problems(ledger, result.campaign.registration)}
    rows = [row for row in result.campaign.rows if row.outcome in (Outcome.CORRECT, Outcome.WRONG)]
    answers = [(answer_of(ledger, row.attempt) or (None, {"response": ""}))[1] for row in rows]
    grades = await asyncio.gather(
        *(asyncio.to_thread(mark, problems[row.problem], texts) for row, texts in zip(rows, answers, strict=True))
    )
    for row, grade in zip(rows, grades, strict=True):
        if not grade or grade.correct != row.solved:
            result.faults.append(f"{row.attempt}: it is recorded as {row.outcome}, and the grader now says otherwise.")
    result.rechecked = Rechecked(claimed=claimed, checked=claimed, withheld=0)
    result.notes.append(f"{len(rows)} answers were graded again.")
