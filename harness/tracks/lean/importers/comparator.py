"""The parts of importing that need the checker: Comparator's projects, and confirming statements."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from harness.errors import BadInput
from harness.lean.checker import Checker, Verdict, challenge_sources
from harness.lean.checker.challenge import STANDARD_AXIOMS
from harness.lean.checker.comparator_config import ComparatorConfig
from harness.lean.source import Sources
from harness.records.imported import Imported
from harness.records.problem import Problem

_ANYTHING = "erdos_confirm"
_AXIOM = f"\naxiom {_ANYTHING} (p : Prop) : p\n"
_CONFIRM = """\
import Lean
import {module}
{axiom}
open Lean in
run_meta do
  let env ← getEnv
  let some original := env.find? `{name} <|> env.find? (mkPrivateNameCore `{module} `{name}) | throwError "no original"
  let sides := original.type.consumeMData.app2? ``Iff
  let some type := {pick} | throwError "the original is no equivalence"
  let value := .app (.const `{anything} []) type
  addDecl <| .thmDecl {{ name := `{theorem}.proof, levelParams := original.levelParams, type, value }}
"""
_SIDES = {"plain": "some original.type", "left": "sides.map (·.2)", "right": "sides.map (·.1)"}


def import_comparator(configurations: Sequence[Path]) -> Imported:
    """Return a problem for each theorem. Modules that a challenge imports from its project come through `--project`."""
    imported = Imported("comparator")
    for path in configurations:
        config = ComparatorConfig.read(path / "config.json" if path.is_dir() else path, None)
        for theorem in config.settings["theorem_names"]:
            name = f"{config.project.name}.{theorem}"
            if config.settings.get("definition_names"):
                imported.excluded[name] = "It has a definition hole, and only a person can judge how that is filled."
                continue
            axioms = tuple(axiom for axiom in config.settings["permitted_axioms"] if axiom not in STANDARD_AXIOMS)
            imported.problems.append(
                Problem(id=name, statement=config.challenge_sources().text, theorem=theorem, axioms=axioms)
            )
    return imported


async def confirm(checker: Checker, imported: Imported) -> None:
    """Mark each statement that is its original's, and exclude any other.

    The original's type is offered as a restated proof, by an axiom that proves anything. The checker then accepts it
    only if the two statements, and all the definitions under them, are the same.
    """

    async def one(problem: Problem) -> Problem | None:
        original = problem.private["original"]
        if not checker.environment.provides(original["module"]):
            return problem
        try:
            compiled = await checker.prepare(challenge_sources(problem.statement + _AXIOM), problem.id)
            challenge = compiled.targeting(problem.theorem, problem.id, (_ANYTHING,))
        except BadInput as error:
            imported.excluded[problem.id] = str(error)[:500]
            return None
        fields = {
            "axiom": _AXIOM,
            "anything": _ANYTHING,
            "theorem": challenge.theorems[0],
            "pick": _SIDES[original["form"]],
        }
        async with checker.slots:
            receipt = await checker.check(
                challenge, Sources("Solution", {"Solution.lean": _CONFIRM.format(**original, **fields)})
            )
        if receipt.verdict is Verdict.UNDECIDED:
            return problem
        if f"{challenge.theorems[0]}.proof" not in receipt.answers:
            imported.excluded[problem.id] = f"Lean finds that it differs from the original. {receipt.message}"[:500]
            return None
        return problem.model_copy(update={"labels": problem.labels | {"confirmed": "yes"}})

    imported.problems = list(filter(None, await asyncio.gather(*map(one, imported.problems))))
