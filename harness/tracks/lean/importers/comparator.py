"""Comparator's projects, and lean-eval, which is made of them."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from harness.errors import BadInput
from harness.lean.checker.challenge import refuse_sorry_as_an_axiom
from harness.lean.checker.comparator_config import ComparatorConfig
from harness.lean.source.declarations import closing_lines
from harness.lean.source.holes import hole_spans
from harness.lean.source.scanner import Sources, module_file, read_header
from harness.records.imported import Imported
from harness.records.outcomes import STANDARD_AXIOMS
from harness.records.problem import Problem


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
