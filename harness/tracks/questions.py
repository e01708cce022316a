"""What the informal tracks share: each poses one question and takes one response."""

import asyncio

from harness.inputs.quantities import show_count
from harness.interfaces.track import AgentRules, CampaignConfig, OpenTrack, Track
from harness.interfaces.track_audit import AuditRules, RecheckRequest, RecheckResult
from harness.interfaces.track_grading import GradingRules
from harness.ledger import Ledger
from harness.records.attempt_events import Marked
from harness.records.campaign_events import Regraded
from harness.records.grades import OUTCOME_OF_A_MARK, regraded
from harness.records.model import ModelSpec
from harness.records.report import RecheckCounts


class _Agents(AgentRules):
    def agent_for(self, model: ModelSpec) -> str:
        if model.mode == "code":
            return "builtin"
        return "one_shot"


class QuestionGrading(GradingRules):
    can_be_regraded = True

    def fresh_marks(self, ledger: Ledger, campaign: str) -> dict[str, bool | None]:
        from harness.tracks.regrading import fresh_marks

        return fresh_marks(ledger, campaign)


class QuestionAuditing(AuditRules):
    async def recheck(self, request: RecheckRequest) -> RecheckResult:
        from harness.grading import REVISION
        from harness.tracks.regrading import fresh_marks

        campaign = request.campaign
        ledger = request.ledger
        claimed = sum(row.solved for row in campaign.rows)
        if ledger is None:
            note = f"A bundle holds no stored answers, so 0 of {claimed} right answers were graded again."
            return RecheckResult(
                RecheckCounts(claimed=claimed, checked=0, withheld=claimed), [], [note]
            )
        name = campaign.registration.name
        marks = await asyncio.to_thread(fresh_marks, ledger, name)
        changed = regraded(campaign.registration)
        regradings = campaign.registration.bodies(Regraded)
        faults = []
        outdated = []
        for row in campaign.rows:
            if (
                row.attempt in marks
                and (changed_to := changed.get(row.attempt, row.outcome))
                != OUTCOME_OF_A_MARK[marks[row.attempt]]
            ):
                own = [event.body.grader for event in ledger.events(row.attempt, Marked)]
                if max([*own, *(each.grader for each in regradings)], default=REVISION) < REVISION:
                    outdated.append(row.attempt)
                else:
                    faults.append(
                        f"{row.attempt}: it is recorded as {changed_to}, and the grader now says otherwise."
                    )
        notes = [f"Graded {show_count(len(marks), 'answer')} again."]
        if outdated:
            notes.append(
                f"An earlier grader marked {len(outdated)} of them otherwise, such as {outdated[0]}. To apply today's "
                f"marks: erdos correct regrade {name}"
            )
        return RecheckResult(
            RecheckCounts(claimed=claimed, checked=claimed, withheld=0), faults, notes
        )


class QuestionTrack(Track):
    agents = _Agents()
    grading: GradingRules = QuestionGrading()
    auditing = QuestionAuditing()
    instruction = ""
    """The system prompt."""
    needs_stored_answers = False
    """Whether every problem must have an answer that the grader can mark."""

    async def open(self, config: CampaignConfig) -> OpenTrack:
        from harness.tracks.question_episode import OpenQuestions

        return await OpenQuestions.open(
            config, self.instruction, needs_stored_answers=self.needs_stored_answers
        )
