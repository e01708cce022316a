"""What the informal tracks share: each poses one question and takes one response."""

import asyncio

from harness.interfaces.track import CampaignConfig, OpenTrack, RecheckRequest, RecheckResult, Track
from harness.records.attempt_events import Answered
from harness.records.model import ModelSpec
from harness.records.outcomes import Outcome
from harness.records.report import RecheckCounts
from harness.report.responses import texts_of


class QuestionTrack(Track):
    instruction = ""
    """The system prompt."""
    needs_stored_answers = False
    """Whether every problem must have an answer that the grader can mark."""

    async def open(self, config: CampaignConfig) -> OpenTrack:
        from harness.tracks.answering import OpenQuestions

        return await OpenQuestions.open(config, self.instruction, needs_stored_answers=self.needs_stored_answers)

    def agent_for(self, model: ModelSpec) -> str:
        return "builtin" if model.mode == "code" else "one_shot"

    async def recheck(self, request: RecheckRequest) -> RecheckResult:
        from harness.tracks.answering import mark

        campaign, ledger = request.campaign, request.ledger
        claimed = sum(row.solved for row in campaign.rows)
        if ledger is None:
            note = f"A bundle holds no stored answers, so 0 of {claimed} right answers were graded again."
            return RecheckResult(RecheckCounts(claimed=claimed, checked=0, withheld=claimed), [], [note])
        problems = {problem.id: problem for problem in campaign.registration.all_problems()}
        rows = [row for row in campaign.rows if row.outcome in (Outcome.CORRECT, Outcome.WRONG)]
        answers = [texts_of(ledger.events(row.attempt, Answered)[-1], ledger.blob) for row in rows]
        grades = await asyncio.gather(
            *(asyncio.to_thread(mark, problems[row.problem], texts) for row, texts in zip(rows, answers, strict=True))
        )
        faults = [
            f"{row.attempt}: it is recorded as {row.outcome}, and the grader now says otherwise."
            for row, found in zip(rows, grades, strict=True)
            if not found or found.correct != row.solved
        ]
        counts = RecheckCounts(claimed=claimed, checked=claimed, withheld=0)
        return RecheckResult(counts, faults, [f"{len(rows)} answers were graded again."])
