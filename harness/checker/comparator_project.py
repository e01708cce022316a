"""Writing a challenge and a submission out as a project that Comparator can judge.

Comparator knows only restated proofs. Anything else gets two small modules: `Claim` states the theorem or its
negation, and `Answer` proves that from the submission.
"""

import json
import re

from harness.checker.challenge import Challenge
from harness.checker.receipt import Receipt
from harness.lean.environment import Environment
from harness.lean.source import Sources, blank_comments, level_list, read_header, split_name


def comparator_project(
    environment: Environment, challenge: Challenge, submission: Sources, receipt: Receipt, *, alone: bool = False
) -> dict[str, str]:
    """The project's files. With `alone` it does not require the environment's project, which is on Lean's path."""
    files = challenge.sources.files | submission.files
    modules, theorems = (challenge.sources.root, submission.root), list(challenge.theorems)
    answers = receipt.answers or [_likely_answer(name, submission) for name in theorems]
    if answers != theorems:
        claims = [_claim(challenge, receipt, index, answer) for index, answer in enumerate(answers)]
        restated = challenge.sources.root not in submission.outside_imports()
        files["Claim.lean"] = _import(challenge.sources) + "".join(f"{claim} := sorry\n" for claim in claims)
        files["Answer.lean"] = _import(submission, *[] if restated else [challenge.sources]) + "".join(
            f"{_restatement(claim, answer) if restated else claim} := @{answer}{_levels(claim)}\n"
            for claim, answer in zip(claims, answers, strict=True)
        )
        modules, theorems = ("Claim", "Answer"), [f"claim_{index}" for index in range(len(claims))]
    config = {
        "challenge_module": modules[0],
        "solution_module": modules[1],
        "theorem_names": theorems,
        "definition_names": challenge.holes,
        "permitted_axioms": challenge.axioms,
        "enable_nanoda": False,
    }
    return files | {
        "config.json": json.dumps(config, indent=2, ensure_ascii=False) + "\n",
        "lakefile.toml": _lakefile(environment, files, alone),
        "lean-toolchain": f"leanprover/lean4:v{environment.toolchain.version}\n",
    }


def _likely_answer(theorem: str, submission: Sources) -> str:
    """For a submission that was not accepted, go by its text."""
    code = blank_comments("\n".join(submission.files.values()))
    last = re.escape(split_name(theorem)[-1])
    found = re.search(rf"{last}»?\.(proof|disproof)\b", code)
    return f"{theorem}.{found[1]}" if found else theorem


def _claim(challenge: Challenge, receipt: Receipt, index: int, answer: str) -> str:
    theorem = challenge.declared[challenge.theorems[index]]
    if answer == f"{theorem.name}.disproof":
        levels = receipt.levels[index] if receipt.levels else [0] * len(theorem.levels)
        return f"theorem claim_{index} : ¬ type_of% @{theorem.name}{level_list(levels)}"
    return f"theorem claim_{index}{level_list(theorem.levels)} : type_of% @{theorem.name}{level_list(theorem.levels)}"


def _restatement(claim: str, answer: str) -> str:
    return f"{claim.partition(' : ')[0]} : type_of% @{answer}{_levels(claim)}"


def _levels(claim: str) -> str:
    """The claim's own level parameters, as they are written after a name."""
    return "".join(claim.partition(" : ")[0].partition(".")[1:])


def _import(*sources: Sources) -> str:
    """What a `module` does not mark public can be reached only by `import all`."""
    if all(read_header(each.text).is_module for each in sources):
        lines = "".join(f"public import {each.root}\nimport all {each.root}\n" for each in sources)
        return f"module\n{lines}\npublic section\n"
    return "".join(f"import {each.root}\n" for each in sources) + "\n"


def _lakefile(environment: Environment, files: dict[str, str], alone: bool) -> str:
    def quoted(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)

    def literal(value: str) -> str:
        return value if re.fullmatch(r"true|false|\d+", value) else quoted(value)

    lines = ['name = "submission"', "", "[leanOptions]"]
    lines += [f"weak.{name} = {literal(value)}" for name, value in environment.options.items()]
    if environment.project and not alone:
        name = environment.project_name
        lines += ["", "[[require]]", f"name = {quoted(name)}", f"path = {quoted(str(environment.project))}"]
    modules = ", ".join(map(quoted, Sources("", files).imports()))
    return "\n".join([*lines, "", "[[lean_lib]]", 'name = "Submission"', f"roots = [{modules}]", ""])
