"""A track whose problems are texts to reverse."""

from contextlib import nullcontext

from harness.agents.thread import Thread
from harness.interfaces.agent import Task
from harness.interfaces.endings import Ending
from harness.interfaces.tool import ToolContext
from harness.interfaces.track import Track
from harness.records.attempt_events import Marked
from harness.records.outcomes import Outcome
from harness.tools.selection import tools_for
from harness.tracks.answers import record_answer


class Reversing(Track):
    name = "reversing"

    def __init__(self):
        self.prompts = {"system": "Reverse the text."}

    async def open(self, config):
        return self

    def fingerprint(self):
        return {}

    async def prepare(self):
        return []

    def episode(self, attempt):
        return nullcontext(_Episode(attempt))

    def figures(self, campaign, model, rows):
        return {"letters": sum(len(campaign.problems[row.problem].statement) for row in rows if row.solved)}

    def headline(self, model):
        return {"Letters reversed": str(model["track"]["letters"])}


class _Episode:
    def __init__(self, attempt):
        self.attempt = attempt
        tools = tools_for(ToolContext(attempt.for_the_agent(), None))
        self.task = Task(attempt.prompts["system"], attempt.problem.statement, tools, ends_with_a_reply=True)

    def earlier_ending(self):
        marks = self.attempt.events(Marked)
        return Ending(Outcome.ANSWERED) if marks else None

    async def score(self, ending):
        attempt, response = self.attempt, ending.response
        if response:
            record_answer(attempt, Thread(attempt, response.thread), response.reply.text)
            attempt.append(Marked(correct=response.reply.text == attempt.problem.statement[::-1]), {"answer": b""})
        for marked in attempt.events(Marked):
            return Ending(Outcome.CORRECT if marked.body.correct else Outcome.WRONG)
        return ending


TRACK = Reversing()
