"""The slow part of an audit: putting every proof through the checker again, or every answer through the grader."""

import asyncio

from harness.ledger import Ledger, Outcome
from harness.report.audit.campaign import Audit
from harness.report.corrected import corrected_rows
from harness.tracks import Setup
from harness.tracks.answers import answer_of
from harness.tracks.lean.recheck import recheck
from harness.tracks.questions import mark
from harness.tracks.registered import registered_problems


async def recheck_solves(result: Audit, ledger: Ledger | None, setup: Setup, seconds: float) -> None:
    assert result.campaign
    if result.campaign.track != "lean":
        return await _mark_again(result, ledger)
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
    return None


async def _mark_again(result: Audit, ledger: Ledger | None) -> None:
    assert result.campaign
    if ledger is None:
        result.notes.append("A bundle holds no stored answers, so nothing was graded again.")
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
    result.notes.append(f"{len(rows)} answers were graded again.")
