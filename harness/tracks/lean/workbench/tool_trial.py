"""Using the screen and each of the agent's Lean tools once, over a user's project, with no model."""

from collections.abc import Mapping

from harness.files import JsonObject
from harness.interfaces.agent import Task
from harness.interfaces.attempt import AttemptHandle
from harness.interfaces.endings import Ending
from harness.records.outcomes import Outcome

STATEMENT = "theorem erdos_trial (erdos_n : Nat) : Nat.le (HSub.hSub erdos_n (Nat.succ Nat.zero)) erdos_n := sorry\n"
WARNING = "truncated_subtraction"
"""What the screen must find in it."""
_PROOF = "theorem erdos_trial.proof : type_of% @erdos_trial := by\n  intro erdos_n\n  exact Nat.sub_le _ _\n"
_WRITE = f"cat > Solution.lean <<'END'\nimport Challenge\n{_PROOF}END"
_USES: list[tuple[str, JsonObject, str]] = [
    ("bash", {"command": f"{_WRITE}\nlean Solution.lean && lake build"}, "Build completed"),
    ("lean", {"action": "check"}, "No errors"),
    ("lean", {"action": "goal", "line": 4}, "⊢"),
    (
        "lean",
        {"action": "try", "line": 4, "tactics": ["exact Nat.sub_le _ _"]},
        "No goals are left",
    ),
    ("lookup", {"name": "Nat.sub_le"}, "Init/Prelude.lean"),
    ("lookup", {"name": "nat sub_le", "constants": ["HSub.hSub"]}, "Nat.sub_le"),
    ("lookup", {"pattern": "Nat.succ _"}, "succ"),
    ("lean", {"action": "outline"}, "Proved: 1 of 1"),
    ("self_check", {}, "would be accepted"),
]
"""Each call, with words that its answer must hold."""


class ToolTrial:
    """An agent that makes those calls, and notes each answer that is wrong."""

    prompts: Mapping[str, str] = {}

    def __init__(self) -> None:
        self.faults: list[str] | None = None
        """It is None until every call has been made."""

    def fingerprint(self) -> Mapping[str, str]:
        return {}

    async def run(self, task: Task, attempt: AttemptHandle) -> Ending:
        tools = {tool.name: tool for tool in task.tools}
        faults = []
        for name, arguments, expected in _USES:
            if name not in tools:
                faults.append(f"{name}: it does not build with this Lean.")
                continue
            output = await tools[name].run(tools[name].arguments.model_validate(arguments))
            if output.is_error or expected not in output.text:
                faults.append(f"{name}: {output.text[:400]}")
        self.faults = faults
        return Ending(Outcome.GAVE_UP, "The trial is over.")
