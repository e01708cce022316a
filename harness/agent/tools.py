"""The tools that any track can give its agent."""

import asyncio
import math
import re
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from harness.agent.attempt import Attempt
from harness.agent.shell import Output, Shell
from harness.models import Tool, ToolCall
from harness.settings import explain
from harness.units import show_duration, show_usd

A = TypeVar("A", bound=BaseModel)

_RUNS_LEAN = re.compile(r"(?<![\w.-])(lean|lake)(?![\w./-])")
_DEFAULT_SECONDS = 300


class NoArguments(BaseModel):
    pass


@dataclass(frozen=True)
class AgentTool(Generic[A]):
    name: str
    description: str
    arguments: type[A]
    run: Callable[[A], Awaitable[Output]]
    repeatable: bool = True
    """Whether a call that a crash interrupted is simply made again."""

    @property
    def declaration(self) -> Tool:
        return Tool(self.name, self.description, _schema(self.arguments))

    def read(self, call: ToolCall) -> A | str:
        """The arguments, or what is wrong with them."""
        if (arguments := call.parsed()) is None:
            return "The arguments are not a JSON object."
        try:
            return self.arguments.model_validate({key: value for key, value in arguments.items() if value is not None})
        except ValidationError as failure:
            return f"Bad arguments: {explain(failure, self.arguments)[1]}"


@cache
def _schema(arguments: type[BaseModel]) -> dict[str, Any]:
    """Without titles, defaults and null alternatives, which cost tokens and confuse some servers."""
    schema = arguments.model_json_schema()
    properties = {
        name: {k: v for k, v in (field | field.get("anyOf", [{}])[0]).items() if k not in ("title", "default", "anyOf")}
        for name, field in schema["properties"].items()
    }
    return {"type": "object", "properties": properties, "required": schema.get("required", [])}


class Bash(BaseModel):
    command: str
    timeout: float = Field(default=_DEFAULT_SECONDS, gt=0, description=f"Seconds; {_DEFAULT_SECONDS} if left out.")


def bash_tool(attempt: Attempt, shell: Shell, lean_slots: asyncio.Semaphore | None = None) -> AgentTool[Bash]:
    longest = attempt.budget.command_time

    async def run(arguments: Bash) -> Output:
        seconds = min(arguments.timeout, longest)
        queued = lean_slots and _RUNS_LEAN.search(arguments.command)
        async with attempt.clocks.queue_for(lean_slots) if lean_slots and queued else nullcontext():
            return await shell.call("bash", {"command": arguments.command, "seconds": seconds}, seconds)

    description = (
        f"Run a command in a fresh shell that starts in the workspace, for at most {show_duration(longest)}. "
        "A job started with `COMMAND > log 2>&1 &` keeps running between calls."
    )
    return AgentTool("bash", description, Bash, run, repeatable=False)


class Edit(BaseModel):
    action: Literal["view", "write", "replace"]
    path: str
    text: str | None = Field(default=None, description="For write, the whole file. For replace, the new text.")
    old: str | None = Field(default=None, description="For replace: text that occurs exactly once.")
    first_line: int = Field(default=1, ge=1, description="For view.")
    last_line: int | None = Field(default=None, ge=1, description="For view.")


def edit_tool(shell: Shell) -> AgentTool[Edit]:
    async def run(arguments: Edit) -> Output:
        lines = {"first": arguments.first_line, "last": arguments.last_line}
        return await shell.call("edit", arguments.model_dump(exclude={"first_line", "last_line"}) | lines)

    return AgentTool("edit", "View a file or folder, write a file, or replace one piece of text in it.", Edit, run)


def resources_tool(attempt: Attempt) -> AgentTool[NoArguments]:
    async def run(_: NoArguments) -> Output:
        spend, cap, clocks = attempt.journal.spend, attempt.journal.record.cap, attempt.clocks
        left = {"Working time": clocks.working_left, "Wall time": clocks.wall_left}
        lines = [f"Money: {show_usd(cap - spend.settled - spend.unconfirmed)} left of {show_usd(cap)}."]
        lines += [f"{name}: {show_duration(max(0, value))} left." for name, value in left.items() if value < math.inf]
        return Output("\n".join(lines))

    return AgentTool("resources", "Show the money and time that are left.", NoArguments, run)
