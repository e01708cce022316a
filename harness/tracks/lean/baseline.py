"""A prover with no language model: Lean's automation, with its library's, and small counterexamples and witnesses.

It sees only the compiled statement, and its proofs go through the checker like anyone's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from harness.errors import BadInput
from harness.interfaces.agent import Task
from harness.interfaces.attempt import AttemptHandle
from harness.interfaces.endings import Ending
from harness.lean.starter import Starter
from harness.lean.tools import messages, proved_in, tool_command, tool_header_over
from harness.records.outcomes import Outcome
from harness.tracks.lean.task import LeanTask, RunLean

_HEARTBEATS = 20_000
_SEARCH_SECONDS = 30
_TACTIC_SECONDS = 60
_LIBRARY_TACTICS = ("norm_num", "nlinarith", "positivity", "aesop", "plausible")
_WITNESSES = (0, 1, 2)


@dataclass(frozen=True)
class Found:
    refutes: bool
    script: str
    case: str = ""
    """The values at which the statement is false, in words, if the script shows that."""


@dataclass(frozen=True)
class FirstLook:
    """What a first look at the statement finds."""

    tactics: tuple[str, ...]
    """The library's automation, as far as the statement imports it."""
    quantifier: str
    """`exists` or `forall`, if the statement starts with such a quantifier over values."""
    small_case: Found | None


class BaselineAgent:
    prompts: Mapping[str, str] = {}

    def fingerprint(self) -> Mapping[str, str]:
        return {}

    async def run(self, task: Task, attempt: AttemptHandle) -> Ending:
        if not isinstance(task, LeanTask):
            raise BadInput("The baseline only proves statements in Lean.")
        solution = await solve(task.starter, task.run_lean)
        if solution:
            return await task.submit(solution)
        return Ending(Outcome.GAVE_UP, "No tactic and no small case settled it.")


async def solve(starter: Starter, run_lean: RunLean) -> str | None:
    """Return the text of a solution, if one is found."""
    found = await find(starter, await first_look(starter, run_lean), run_lean)
    if found:
        return starter.solved(found.refutes, found.script, preamble(starter))
    return None


async def first_look(starter: Starter, run_lean: RunLean) -> FirstLook:
    text = tool_header_over("Search", starter.challenge.sources) + looking_commands(starter)
    return read_first_look(messages(await run_lean(text, _SEARCH_SECONDS), "information"))


def looking_commands(starter: Starter) -> str:
    theorem = starter.theorem
    request = {
        "target": theorem.name,
        "predicates": theorem.predicates,
        "tactics": _LIBRARY_TACTICS,
    }
    search = "" if theorem.holes else tool_command("search", request)
    return tool_command("first_look", request) + search


def read_first_look(answers: Sequence[str]) -> FirstLook:
    said = [message.strip().split(" ", 2) for message in answers]
    case = next((" ".join(words[1:]) for words in said if words[0] == "case"), "")
    found = (Found(words[1] == "false", words[2], case) for words in said if words[0] == "found")
    return FirstLook(
        tactics=tuple(words[1] for words in said if words[0] == "tactic"),
        quantifier=next((words[1] for words in said if words[0] == "quantifier"), ""),
        small_case=next(found, None),
    )


async def find(starter: Starter, seen: FirstLook, run_lean: RunLean) -> Found | None:
    """Return the first script that proves or refutes the statement. The baseline cannot fill a hole in one."""
    if starter.theorem.holes:
        return None
    rounds = [
        [seen.small_case] if seen.small_case else [],
        _portfolio(starter, seen),
        _with_witnesses(starter, seen),
    ]
    for tries in filter(None, rounds):
        found = await _first_that_works(starter, tries, run_lean)
        if found:
            return found
    return None


def preamble(starter: Starter) -> str:
    """This lets `decide` see through the problem's own predicates."""
    if not starter.theorem.predicates:
        return ""
    names = " ".join(starter.theorem.predicates)
    return f"set_option allowUnsafeReducibility true in\nattribute [local reducible] {names}\n\n"


def closers(definitions: Sequence[str], seen: FirstLook) -> list[str]:
    """Return scripts that each close a goal or fail. Their own names are ones that no library takes as keywords."""
    names = f" [{', '.join(definitions)}]" if definitions else ""
    start = f"intros; (try simp only{names} at *); " if names else "intros; "
    of_the_library = {
        "norm_num": [
            f"intros; norm_num{names}; done",
            f"{start}(try subst_vars); norm_num at *; done",
        ],
        "nlinarith": [f"{start}nlinarith", f"{start}constructor <;> nlinarith"],
        "positivity": [f"{start}positivity"],
        "aesop": [f"{start}aesop; done"],
    }
    # Without `+lax`, `grind` refuses a reducible definition.
    scripts = [
        "decide +kernel",
        f"{start}omega",
        f"intros; simp_all{names}; done",
        f"grind +lax{names}",
    ]
    return scripts + [
        script for tactic in seen.tactics for script in of_the_library.get(tactic, ())
    ]


def first_of(scripts: Sequence[str]) -> str:
    return "first " + " ".join(f"| ({script})" for script in scripts)


def _portfolio(starter: Starter, seen: FirstLook) -> list[Found]:
    if starter.theorem.definitions:
        names = f" [{', '.join(starter.theorem.definitions)}]"
    else:
        names = ""
    either = closers(starter.theorem.definitions, seen)
    induct = "intro erdos_n; induction erdos_n <;>"
    proofs = [
        *either,
        f"{induct} grind +lax{names}",
        f"{induct} simp_all{names} <;> omega",
        "intros; exact?",
    ]
    # A negation has no hypotheses, and the other scripts simplify its goal.
    disproofs = [script for script in either if "norm_num at *" not in script]
    return [Found(False, each) for each in proofs] + [Found(True, each) for each in disproofs]


def _with_witnesses(starter: Starter, seen: FirstLook) -> list[Found]:
    """Put one small number for each leading variable, and leave the rest to automation."""
    definitions = starter.theorem.definitions
    simp = f"simp +contextual [{', '.join(definitions)}]"
    close = first_of([f"{simp}; done", f"{simp}; grind", *closers(definitions, seen)])
    if seen.quantifier == "exists":
        return [
            Found(False, f"{_at_least_once(f'refine Exists.intro {value} ?_')}; {close}")
            for value in _WITNESSES
        ]
    return [
        Found(
            True,
            f"intro erdos_h; {_at_least_once(f'specialize erdos_h {value}')}; revert erdos_h; {close}",
            case=f"{value} for each leading variable",
        )
        for value in _WITNESSES
        if seen.quantifier
    ]


def _at_least_once(tactic: str) -> str:
    """Return a script that repeats `tactic`. Where no number fits, it fails before any automation has run."""
    return f"{tactic}; (repeat {tactic})"


async def _first_that_works(
    starter: Starter, tries: list[Found], run_lean: RunLean
) -> Found | None:
    """All tries go in one file, since starting Lean costs more than most of them."""
    text = f"{starter.header}{preamble(starter)}set_option maxHeartbeats {_HEARTBEATS}\n"
    for number, each in enumerate(tries):
        name = f"try_{number}"
        text += (
            f"{starter.declaration(each.refutes, name)} := by {each.script}\n#print axioms {name}\n"
        )
    proved = proved_in(text, await run_lean(text, _TACTIC_SECONDS))
    return next((each for number, each in enumerate(tries) if f"try_{number}" in proved), None)
