"""One attempt at a Lean problem."""

import re
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel, Field

from harness.agent import baseline
from harness.agent.attempt import Attempt
from harness.agent.loop import Agent
from harness.agent.shell import Output
from harness.agent.starter import Starter
from harness.agent.tools import AgentTool, NoArguments, bash_tool, edit_tool, resources_tool
from harness.agent.workspace import Workspace
from harness.budget import Ended, Ending
from harness.checker import Checker, Verdict
from harness.checker.submission import SOLUTION
from harness.lean.source import Sources
from harness.ledger import Outcome
from harness.problems.problem import HIDDEN
from harness.tracks.lean.closing import close
from harness.tracks.lean.scratch import run_lean
from harness.tracks.lean.submissions import Submissions
from harness.units import show_duration, show_usd

_MOST_FOR_A_SUMMARY = 20  # A twentieth of the cap, should --max-usd lower that.


class Flag(BaseModel):
    reason: str = Field(min_length=1, description="How the Lean text differs from what is meant.")


@dataclass
class LeanWork:
    attempt: Attempt
    checker: Checker
    starter: Starter
    workspace: Workspace
    submissions: Submissions
    toolbox: str
    """What is installed, in words."""
    more_tools: list[AgentTool[Any]]

    async def solve(self) -> Ending:
        if settled := self.submissions.settled():
            return settled
        self._require_a_submission_left()
        if self.attempt.meter is None:
            return await self._baseline()
        if self.attempt.model.api == "command":
            return await self._one_reply()
        budget = self.attempt.budget
        self.attempt.meter.held_back = min(budget.summary_usd, budget.max_usd / _MOST_FOR_A_SUMMARY)
        ending = await Agent(self.attempt, self.workspace, self._tools()).run(self._system(), self._task())
        assert isinstance(ending, Ending)
        return ending

    async def finish(self, ending: Ending) -> Ending:
        await self.workspace.shell.close()
        submissions, attempt, facts = self.submissions, self.attempt, {}
        if not submissions.settled() and ending.outcome is not Outcome.OVERRUN:
            sources = submissions.read()
            untouched = isinstance(sources, Sources) and sources.files == {SOLUTION: self.starter.text}
            if not untouched and not submissions.earlier(sources):
                event = await submissions.check(sources, final=True)
                if event.data["verdict"] == Verdict.UNDECIDED:
                    why = submissions.receipt(event)["message"]
                    ending = Ending(Outcome.UNDECIDED, f"{ending.message} Its last file is undecided: {why}"[:1000])
            if not submissions.settled() and attempt.model.prices:
                readable = sources if isinstance(sources, Sources) else None
                facts = await close(attempt, self.checker, self.starter.challenge, readable)
        ending = submissions.settled() or ending
        return replace(ending, facts=ending.facts | submissions.facts() | facts | self._flag_facts())

    async def _flag(self, flag: Flag) -> Output:
        self.attempt.journal.append("flagged", {}, {"text": flag.reason.encode()})
        return Output("Recorded for review. That is not a solve: go on with the statement as it is, if you can.")

    def _flag_facts(self) -> dict[str, Any]:
        if not (flags := self.attempt.ledger.events(self.attempt.id, ["flagged"])):
            return {}
        reason = self.attempt.ledger.blob(flags[-1].blobs["text"]).decode()[:1000]
        return {"flag": "see its transcript." if self.attempt.problem.split == HIDDEN else reason}

    async def _one_reply(self) -> Ending:
        """A program has no tools. Its last code block, or else all that it prints, is the submission."""
        reply = await Agent(self.attempt, None, []).run(self.attempt.prompts["command"], self._task(), until_text=True)
        if isinstance(reply, Ending):
            return reply
        text = [reply.text, *re.findall(r"(?ms)^```\w*\n(.*?)^```", reply.text)][-1]
        await self.submissions.check(Sources("Solution", {SOLUTION: text}), final=False)
        return self.submissions.settled() or Ending(Outcome.GAVE_UP, "Its one submission was not accepted.")

    async def _submit(self, _: NoArguments) -> Output:
        sources = self.submissions.read()
        event = self.submissions.earlier(sources) or await self.submissions.check(sources, final=False)
        if settled := self.submissions.settled():
            raise Ended(settled.outcome, settled.message)
        self._require_a_submission_left()
        said = f"The submission is {event.data['verdict']}"
        if not self.attempt.budget.feedback:
            return Output(f"{said}.", True)
        return Output(f"{said} ({event.data['reason']}).\n{self.submissions.receipt(event)['message']}", True)

    def _require_a_submission_left(self) -> None:
        if (limit := self.attempt.budget.max_submissions) and len(self.submissions.checked) >= limit:
            raise Ended(Outcome.SUBMISSION_LIMIT, f"All {limit} submissions are used.")

    async def _self_check(self, _: NoArguments) -> Output:
        receipt = await self.submissions.judge(self.submissions.read(), certify=False)
        if receipt.verdict.accepted:
            return Output(
                f"This would be accepted as {receipt.verdict}. Axioms: {', '.join(receipt.axioms) or 'none'}."
            )
        return Output(f"This would be {receipt.verdict} ({receipt.reason}).\n{receipt.message}", True)

    def _tools(self) -> list[AgentTool[Any]]:
        attempt, shell = self.attempt, self.workspace.shell
        submit = "Have Solution.lean checked. If it is accepted, the attempt ends as a success."
        if limit := attempt.budget.max_submissions:
            submit += f" After {limit} that are not, it ends as a failure."
        self_check = "Check Solution.lean's statement and axioms as the checker will, without submitting it."
        tools: list[AgentTool[Any]] = [
            bash_tool(attempt, shell, self.checker.slots),
            edit_tool(shell),
            *self.more_tools,
            AgentTool("self_check", self_check, NoArguments, self._self_check),
            resources_tool(attempt),
            AgentTool("flag_statement", "Report that the statement looks misformalized.", Flag, self._flag),
            AgentTool("submit", submit, NoArguments, self._submit),
        ]
        return [tool for tool in tools if tool.name in attempt.budget.tools]

    def _system(self) -> str:
        budget, prompts = self.attempt.budget, self.attempt.prompts
        clocks = {"working time": budget.max_working_time, "wall time": budget.max_time}
        limits = [f"{show_duration(seconds)} of {name}" for name, seconds in clocks.items() if seconds]
        return prompts["system"].format(
            lean=self.checker.environment.toolchain.version,
            toolbox=self.toolbox,
            axioms=", ".join(self.starter.challenge.axioms),
            submitting=prompts["submitting"] * ("submit" in budget.tools),
            budget=", ".join([f"{show_usd(budget.max_usd)} for your own tokens", *limits]),
        )

    def _task(self) -> str:
        problem, sources = self.attempt.problem, self.starter.challenge.sources
        return self.attempt.prompts["task"].format(
            theorem=self.starter.theorem.name,
            informal=f" In words: {problem.informal}" * bool(problem.informal),
            file=sources.root_file,
            statement=sources.text.strip(),
            starter=self.starter.text.strip(),
        )

    async def _baseline(self) -> Ending:
        attempt = self.attempt

        async def recorded(text: str, seconds: float) -> str:
            async with attempt.clocks.queue_for(self.checker.slots):
                output = await run_lean(self.checker, self.starter.challenge, text, seconds)
            attempt.journal.append("tried", {}, {"source": text.encode(), "messages": output.encode()})
            return output

        if solution := await baseline.solve(self.starter, recorded):
            await self.submissions.check(Sources("Solution", {SOLUTION: solution}), final=False)
        return self.submissions.settled() or Ending(Outcome.GAVE_UP, "No tactic and no small case settled it.")
