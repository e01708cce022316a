"""The agent of auxiliary campaigns. It follows a routine of fixed questions."""

import json
from collections.abc import Mapping

from harness.errors import BadInput
from harness.files import canonical
from harness.interfaces.agent import Task
from harness.interfaces.attempt import AttemptHandle
from harness.interfaces.endings import Ending, Response
from harness.interfaces.messages import Reply
from harness.tracks.auxiliary.consulting import Consultation
from harness.tracks.auxiliary.prompts import AUXILIARY_PROMPTS
from harness.tracks.auxiliary.routines import ROUTINES


class RoutineAgent:
    prompts = AUXILIARY_PROMPTS

    def fingerprint(self) -> Mapping[str, str]:
        return {}

    async def run(self, task: Task, attempt: AttemptHandle) -> Ending:
        """The task's `system` names the routine, and its `prompt` is the material as JSON. So is the answer."""
        if task.system not in ROUTINES:
            raise BadInput("The agent `routine` works only in auxiliary campaigns.")
        result = await ROUTINES[task.system](Consultation(attempt, json.loads(task.prompt)))
        return Ending.answered(Response(Reply(canonical(result).decode())))
