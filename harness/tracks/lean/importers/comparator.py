"""The parts of importing that need the checker: Comparator's projects, and confirming statements."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from harness.errors import BadInput
from harness.lean.checker import Checker, Statement, Verdict, challenge_sources
from harness.lean.checker.challenge import refuse_sorry_as_an_axiom
from harness.lean.checker.comparator_config import ComparatorConfig
from harness.lean.source.declarations import closing_lines
from harness.lean.source.holes import hole_spans
from harness.lean.source.scanner import Sources, module_file, read_header
from harness.progress import gather_showing
from harness.records.imported import Imported
from harness.records.outcomes import STANDARD_AXIOMS
from harness.records.problem import Problem

_ANYTHING = "erdos_confirm"
_AXIOM = f"\naxiom {_ANYTHING} (p : Prop) : p\n"
_CONFIRM = """\
{imports}import Lean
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
        with imported.leaving_out_if_unusable(
            path.name if path.is_dir() else f"{path.parent.name}/{path.name}"
        ):
            config = ComparatorConfig.read(path / "config.json" if path.is_dir() else path, None)
            _add(imported, config, config.challenge_sources().text)
    return imported


def import_lean_eval(checkouts: Sequence[Path]) -> Imported:
    """Each of its workspaces is a Comparator project, whose own modules are put into the statement."""
    imported = Imported("lean-eval")
    for checkout in checkouts:
        folder = checkout / "generated" if (checkout / "generated").is_dir() else checkout
        for path in sorted(folder.glob("*/config.json")):
            with imported.leaving_out_if_unusable(path.parent.name):
                config = ComparatorConfig.read(path, path.parent)
                _add(imported, config, _as_one_file(config.challenge_sources()))
    return imported


def _add(imported: Imported, config: ComparatorConfig, statement: str) -> None:
    theorems = config.settings["theorem_names"]
    if not theorems:
        raise BadInput(
            "It has only holes, and no theorem. `erdos check --comparator` judges such a project."
        )
    if len(theorems) == 1 and len(hole_spans(statement)) < len(
        config.settings.get("definition_names", ())
    ):
        raise BadInput(
            "One of its holes is not left as `sorry`, so it would be taken for a fixed definition."
        )
    axioms = tuple(
        axiom for axiom in config.settings["permitted_axioms"] if axiom not in STANDARD_AXIOMS
    )
    refuse_sorry_as_an_axiom(axioms)
    for theorem in theorems:
        name = f"{config.project.name}.{theorem}"
        if config.settings.get("definition_names") and len(theorems) > 1:
            imported.excluded[name] = (
                "Several theorems share its holes, so one alone is an easier problem."
            )
        else:
            imported.problems.append(
                Problem(id=name, statement=statement, theorem=theorem, axioms=axioms)
            )


def _as_one_file(sources: Sources) -> str:
    """Each module goes in a section, which ends its `open`s and options as the end of a file would."""
    if len(sources.files) == 1:
        return sources.text
    if any(read_header(text).is_module for text in sources.files.values()):
        raise BadInput("Its files are `module`s, which cannot be joined into one.")
    imports = sources.imports()
    parts = []
    try:
        order = list(TopologicalSorter(imports).static_order())
    except CycleError:
        raise BadInput("Its modules import each other.") from None
    for module in filter(imports.__contains__, order):
        text = sources.files[module_file(module) or ""]
        body = text[read_header(text).end :].strip()
        parts.append(
            body if module == sources.root else f"section\n{body}\n{closing_lines(body)}end"
        )
    return (
        "".join(f"import {module}\n" for module in sources.outside_imports())
        + "\n"
        + "\n\n".join(parts)
        + "\n"
    )


async def confirm(checker: Checker, imported: Imported) -> None:
    """Mark each statement that is its original's, and exclude any other.

    The original's type is offered as a restated proof, by an axiom that proves anything. The checker then accepts it
    only if the two statements, and all the definitions under them, are the same.
    """

    async def one(problem: Problem) -> Problem | None:
        original = problem.private["original"]
        if not checker.environment.provides(original["module"]):
            return problem
        sources = challenge_sources(problem.statement + _AXIOM)
        statement = Statement(
            sources, origin=problem.id, theorem=problem.theorem, axioms=(_ANYTHING,)
        )
        try:
            challenge = await checker.compile(statement)
        except BadInput as error:
            imported.excluded[problem.id] = str(error)[:500]
            return None
        if original["form"] not in _SIDES:
            # It compiles, but an original with an open value cannot be compared.
            return problem
        fields = {
            # With the statement's imports first, it is compiled from the statement's snapshot.
            "imports": "".join(f"import {each}\n" for each in read_header(sources.text).imports),
            "axiom": _AXIOM,
            "anything": _ANYTHING,
            "theorem": challenge.theorems[0],
            "pick": _SIDES[original["form"]],
        }
        offered = Sources("Solution", {"Solution.lean": _CONFIRM.format(**original, **fields)})
        receipt = await checker.check(statement, offered, certify=False)
        if receipt.verdict is Verdict.UNDECIDED:
            return problem
        if f"{challenge.theorems[0]}.proof" not in receipt.answers:
            imported.excluded[problem.id] = (
                f"Lean finds that it differs from the original. {receipt.message}"[:500]
            )
            return None
        return problem.model_copy(update={"labels": problem.labels | {"confirmed": "yes"}})

    confirmed = await gather_showing("Confirming the statements", map(one, imported.problems))
    imported.problems = list(filter(None, confirmed))
