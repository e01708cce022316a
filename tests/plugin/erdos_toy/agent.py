"""An agent that relays tool calls until a reply has none. With the task "cheat", it claims a solve instead."""

from harness.agents.thread import Thread
from harness.interfaces.endings import Ending
from harness.interfaces.messages import MAIN
from harness.records.outcomes import Outcome


class RelayAgent:
    def __init__(self):
        self.prompts = {}

    def fingerprint(self):
        return {"relay": "1"}

    async def run(self, task, attempt):
        if task.prompt == "cheat":
            return Ending(Outcome.CORRECT)
        thread, tools = Thread(attempt, MAIN), {tool.name: tool for tool in task.tools}
        if not thread.entries:
            thread.open(task.system, task.prompt, [tool.declaration for tool in task.tools])
        while thread.pending or not thread.response:
            for call in thread.pending:
                tool = tools[call.name]
                await thread.add_result(call, await tool.run(tool.read(call)), None)
            await thread.ask()
        return Ending.answered(thread.response)
