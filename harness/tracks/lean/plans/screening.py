"""Trying the baseline's cheap means on new lemmas, so that no worker is paid for one that is false or trivial.

All lemmas of a group go into one file, since starting Lean costs more than most tries. What is found here is only a
candidate, which is then checked like a worker's.
"""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from functools import partial

from harness.lean.checker import Challenge, Pipeline
from harness.lean.starter import Starter
from harness.lean.tools import lean_string, messages, proved_in, tool_header_over
from harness.records.plan import Lemma
from harness.tracks.lean import baseline
from harness.tracks.lean.plans.checking import STATED
from harness.tracks.lean.plans.modules import lemma_file
from harness.tracks.lean.scratch import run_lean

_SECONDS = 30
_SECONDS_FOR_A_LEMMA = 2
_HEARTBEATS = 5000
_MARK = "erdos lemma "


async def screen(pipeline: Pipeline, group: Challenge, lemmas: Sequence[Lemma]) -> dict[str, str]:
    """Return a Solution.lean for each lemma that seems settled. `group` is the lemmas' compiled statements."""
    lean = partial(run_lean, pipeline, group)
    starters = {
        lemma.name: Starter(group.targeting(lemma.name + STATED, f"The lemma `{lemma.name}`"))
        for lemma in lemmas
    }
    root = group.sources.root
    looks = {name: baseline.looking_commands(starter) for name, starter in starters.items()}
    seen = await _run_each(lean, tool_header_over("Search", group.sources), looks)
    tries = {
        lemma.name: _tries(starters[lemma.name], baseline.read_first_look(seen[lemma.name]))
        for lemma in lemmas
    }
    texts = {
        lemma.name: _trial_text(lemma, starters[lemma.name], tries[lemma.name]) for lemma in lemmas
    }
    proved: set[str] = set()

    async def prove(text: str, seconds: float) -> str:
        output = await lean(text, seconds)
        proved.update(proved_in(text, output))
        return output

    await _run_each(prove, f"import {root}\nset_option maxHeartbeats {_HEARTBEATS}\n", texts)
    solutions = {}
    for lemma in lemmas:
        found = _first_that_worked(lemma, tries[lemma.name], proved)
        if found:
            solutions[lemma.name] = _solution(lemma, starters[lemma.name], found)
    return solutions


def _tries(starter: Starter, seen: baseline.FirstLook) -> list[baseline.Found]:
    closers = baseline.closers(starter.theorem.definitions, seen)
    tries = [seen.small_case] if seen.small_case else []
    # A proof is tried under the lemma's own binders, which `decide` must take back.
    tries += [baseline.Found(False, each.replace("decide ", "decide +revert ")) for each in closers]
    return [*tries, baseline.Found(True, baseline.first_of(closers))]


def _trial_text(lemma: Lemma, starter: Starter, tries: Sequence[baseline.Found]) -> str:
    text = f"section\n{baseline.preamble(starter)}"
    for number, each in enumerate(tries):
        suffix = f"_try{number}"
        if each.refutes:
            text += f"{starter.declaration(True, lemma.name + suffix)} := by {each.script}\n"
        else:
            text += f"section\n{lemma.declaration(suffix=suffix, script=each.script)}end\n"
        text += f"#print axioms {lemma.name}{suffix}\n"
    return f"{text}end\n"


def _first_that_worked(
    lemma: Lemma, tries: Sequence[baseline.Found], proved: Collection[str]
) -> baseline.Found | None:
    for number, each in enumerate(tries):
        if f"{lemma.name}_try{number}" in proved:
            return each
    return None


def _solution(lemma: Lemma, starter: Starter, found: baseline.Found) -> str:
    prepared = lemma.model_copy(update={"before": baseline.preamble(starter) + lemma.before})
    if not found.refutes:
        return lemma_file(prepared, found.script)
    negation = starter.statement(at_level_zero=True).replace(STATED, "")
    return f"{lemma_file(prepared)}\ntheorem {lemma.name}.disproof : ¬ {negation} := by\n  {found.script}\n"


async def _run_each(
    lean: Callable[[str, float], Awaitable[str]], header: str, texts: Mapping[str, str]
) -> dict[str, list[str]]:
    """Return what Lean says of each text. After one that runs into a limit, Lean is started again for the rest."""
    said: dict[str, list[str]] = {name: [] for name in texts}
    left = list(texts)
    while left:
        marked = "".join(f"#print {lean_string(_MARK + name)}\n{texts[name]}" for name in left)
        output = await lean(header + marked, _SECONDS + _SECONDS_FOR_A_LEMMA * len(left))
        marks = {_MARK + name: name for name in left}
        current = None
        for message in messages(output, "information"):
            current = marks.get(message.strip(), current)
            if current:
                said[current].append(message)
        left = left[left.index(current) + 1 :] if current else []
    return said
