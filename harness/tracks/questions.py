"""The informal tracks: one question and one response, which a grader marks at once or people or a judge later."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from harness.agent.attempt import Attempt
from harness.agent.loop import Agent
from harness.agent.prompts import LOOP_PROMPTS
from harness.agent.thread import MAIN
from harness.agent.tools import bash_tool
from harness.agent.workspace import Workspace, open_workspace
from harness.budget import Ending
from harness.errors import BadInput
from harness.graders import REVISION, Grade, Key, grade
from harness.ledger import Outcome
from harness.models import Reply, Stop, ToolResult
from harness.problems.problem import Problem
from harness.sandbox import Box, Sandbox
from harness.sandbox.choose import open_sandbox
from harness.tracks import Needs, Work
from harness.tracks.answers import answer_of, marks_of, record_answer
from harness.tracks.lean.inventory import describe_tools

_PROOF = (
    "Write a complete and rigorous solution. If you cannot, say plainly what you have proved and what you have not."
)
INSTRUCTIONS = {
    "asymob": (
        'End your response with "The final answer is:" and then, on a new line, the answer as one LaTeX expression '
        "between $$ and $$. Write nothing after it."
    ),
    "scinovelty": (
        'End your response with "The final answer is:" and then one number. If the question has no answer, say so '
        "there instead."
    ),
    "proofs": _PROOF,
    "known": _PROOF,
    "research": (
        "This question may be open. Make what rigorous progress you can. Keep what you prove apart from what you "
        "conjecture, and claim a solution only if you have one."
    ),
    # No hint that a problem may be flawed: noticing that unprompted is what is measured.
    "idm": 'Solve the problem. End your response with "The final answer is:" and then your answer.',
}
_MODES = {
    "code": "Use code to solve this: the `bash` tool runs commands in a sandbox with no network. {installed}",
    "no-code": "Do not write or run code. Work it out by reasoning alone.",
    "neither": "",
}
_MARKED_AT_ONCE = ("asymob", "scinovelty")
_OUTCOMES = {True: Outcome.CORRECT, False: Outcome.WRONG, None: Outcome.UNDECIDED}


def key_of(problem: Problem) -> Key | None:
    """None if people or a judge are to grade it."""
    if "verification" not in problem.private:
        return None
    try:
        return Key.read(*map(problem.private.get, ("verification", "answer", "tolerance")))
    except ValueError as error:
        raise BadInput(f"{problem.id}: {error}.") from None


def mark(problem: Problem, texts: dict[str, str]) -> Grade | None:
    key = key_of(problem)
    return grade(key, problem.statement, texts["response"], texts.get("tool_output", "")) if key else None


@dataclass
class QuestionTrack:
    needs: Needs
    prompts: dict[str, str]
    sandbox: Sandbox | None = None
    toolbox: str | None = None

    @classmethod
    async def open(cls, needs: Needs) -> "QuestionTrack":
        if (instruction := INSTRUCTIONS.get(name := needs.problems.track)) is None:
            raise BadInput(f"There is no track {name!r}. The tracks are lean, {', '.join(INSTRUCTIONS)}.")
        for model in needs.models:
            if model.api == "baseline":
                raise BadInput(f"The baseline only proves statements in Lean, and {needs.problems.name} has none.")
            if model.mode == "code" and (model.is_batched or model.api == "command"):
                raise BadInput(
                    "The mode `code` takes turns with a tool, which a batch or a command cannot. Use another mode."
                )
        track = cls(needs, LOOP_PROMPTS | _MODES | {"system": instruction})
        if any(model.mode == "code" for model in needs.models):
            track.sandbox, toolbox = await open_sandbox(
                needs.setup.sandbox, needs.setup.toolbox, needs.setup.image, needs.registered_toolbox
            )
            track.toolbox = toolbox.digest
            track.prompts["code"] = _MODES["code"].format(installed=await describe_tools(track.sandbox, Box()))
        return track

    def fingerprint(self) -> dict[str, Any]:
        tools = (
            {"toolbox": self.toolbox, "sandbox": self.sandbox.name, "image": self.sandbox.image} if self.sandbox else {}
        )
        return {"grader": REVISION, **tools}

    async def prepare(self) -> list[str]:
        problems = self.needs.problems
        without = [problem.id for problem in problems.problems if key_of(problem) is None]
        if without and problems.track in _MARKED_AT_ONCE:
            raise BadInput(f"{without[0]} has no stored answer, so it cannot be graded. Is this the set's public part?")
        return []

    @asynccontextmanager
    async def work(self, attempt: Attempt) -> AsyncIterator[Work]:
        if self.sandbox and attempt.model.mode == "code":
            async with open_workspace(attempt, self.sandbox, lambda limits: Box(limits=limits), {}) as workspace:
                yield _Answering(attempt, workspace)
        else:
            yield _Answering(attempt, None)


@dataclass
class _Answering:
    attempt: Attempt
    workspace: Workspace | None

    async def solve(self) -> Ending:
        """The prompt is made of the frozen instructions and the statement. Nothing else of a problem is read."""
        attempt, prompts = self.attempt, self.attempt.prompts
        tools = [bash_tool(attempt, self.workspace.shell)] if self.workspace else []
        system = f"{prompts[attempt.model.mode or 'neither']} {prompts['system']}".strip()
        for thread in (MAIN, "again"):  # A filter can misfire, so a first refusal is not held against the model.
            agent = Agent(attempt, self.workspace, tools, thread)
            reply = await agent.run(system, attempt.problem.statement, until_text=True)
            if isinstance(reply, Ending):
                return reply
            if reply.stop is not Stop.REFUSAL:
                break
        assert isinstance(reply, Reply)
        if not answer_of(attempt.ledger, attempt.id):
            outputs = [entry.text for entry in agent.thread.entries if isinstance(entry, ToolResult)]
            record_answer(
                attempt, agent.thread, reply.text, reasoning=reply.reasoning, tool_output="".join(outputs[-1:])
            )
        if reply.stop is Stop.REFUSAL:
            return Ending(Outcome.REFUSED, "It refused twice.")
        if reply.stop is Stop.LENGTH and (key_of(attempt.problem) or not reply.text.strip()):
            return Ending(Outcome.TRUNCATED, "The reply reached the output limit before its final answer.")
        return Ending(Outcome.ANSWERED)

    async def finish(self, ending: Ending) -> Ending:
        attempt = self.attempt
        if ending.outcome is not Outcome.ANSWERED or not (answer := answer_of(attempt.ledger, attempt.id)):
            return ending
        if not (marks := marks_of(attempt.ledger, attempt.id)):
            with attempt.clocks.checking():
                if (found := await asyncio.to_thread(mark, attempt.problem, answer[1])) is None:
                    return ending
            marks = {key: value for key, value in vars(found).items() if key != "answer"}
            attempt.journal.append("marked", marks, {"answer": (found.answer or "").encode(errors="replace")})
        return Ending(_OUTCOMES[marks["correct"]], marks["why"], {key: marks[key] for key in ("symbolic", "numeric")})
