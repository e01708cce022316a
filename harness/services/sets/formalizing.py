"""Having models state informal problems in Lean. Each paid step is an auxiliary campaign."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from string import ascii_uppercase

from harness.errors import BadInput
from harness.files import JsonObject, digest
from harness.interfaces.auxiliary import (
    Job,
    Results,
    auxiliary_set,
    lean_auxiliary_set,
    results_of,
)
from harness.problems import drafts
from harness.problems.formalization import Comparison, Draft, Formalization, Relation
from harness.problems.informal import read_informal
from harness.records.address import Address, locate
from harness.records.cost import Cost, sum_of
from harness.records.imported import Imported
from harness.records.model import ModelSpec
from harness.records.problem import Problem, ProblemSet
from harness.records.reviews import is_suspect_if_settled
from harness.runner.launch import require_keys
from harness.services.grading.auxiliary import AuxiliaryRunner
from harness.services.sets.operations import screen_set

RECORD = "formalization.json"
MOST_DRAFTS = 8
"""Every pair of drafts is compared, so the cost grows with the square of this."""


@dataclass(frozen=True, kw_only=True)
class FormalizeRequest:
    file: Path
    models: Sequence[str]
    drafts: int
    """How many each model writes of each problem."""
    judge: str | None = None
    """The model that compares, chooses and attacks. By default it is the first of `models`."""
    header: str | None = None


@dataclass(frozen=True)
class Formalized:
    made: Imported
    formalizations: list[Formalization]
    cost: Cost


def formalize(runner: AuxiliaryRunner, request: FormalizeRequest) -> Formalized:
    count = request.drafts * len(request.models)
    if not 2 <= count <= MOST_DRAFTS:
        raise BadInput(
            f"That is {count} drafts of each problem, and there must be from 2 to {MOST_DRAFTS}. Change --drafts."
        )
    header = request.header or drafts.DEFAULT_HEADER
    work = [Formalization(problem, header) for problem in read_informal(request.file)]
    *drafters, judge = runner.models(*request.models, request.judge or request.models[0])
    require_keys([judge])  # This comes before the first step is paid for.
    steps = _Steps(runner, work, judge)
    steps.draft(drafters, request.drafts)
    steps.compare()
    steps.choose()
    steps.screen()
    steps.attack()
    return steps.result(request.file.stem)


class _Steps:
    def __init__(
        self, runner: AuxiliaryRunner, work: list[Formalization], judge: ModelSpec
    ) -> None:
        self._runner = runner
        self._work = work
        self._judge = judge
        self._costs: dict[str, Cost] = {}

    @property
    def _remaining(self) -> list[Formalization]:
        return [each for each in self._work if not each.left_out]

    def draft(self, models: Sequence[ModelSpec], count: int) -> None:
        tasks = {each.problem.id: _drafting_tasks(each, count) for each in self._work}
        listed = [task for own in tasks.values() for task in own]
        results = self._run(lean_auxiliary_set(Job.DRAFT, listed), models)
        for each in self._work:
            found = [
                Draft(model=model, body=result["body"])
                for task in tasks[each.problem.id]
                for model, result in results[task.id].items()
                if result
            ]
            # In the order of their hashes, a draft's letter says nothing of its author.
            found.sort(key=lambda draft: digest(draft.body))
            each.drafts = dict(zip(ascii_uppercase, found, strict=False))
            if not found:
                each.left_out = "No draft compiled."

    def compare(self) -> None:
        asked: dict[str, Comparison] = {}
        tasks = []
        for each in self._remaining:
            distinct = _merge_identical(each)
            for first, second in combinations(distinct, 2):
                name = f"{each.problem.id} ({first} and {second})"
                asked[name] = Comparison(first=first, second=second, relation=Relation.UNDECIDED)
                each.comparisons.append(asked[name])
                text = drafts.equivalence_file(
                    each.header, each.drafts[first].body, each.drafts[second].body
                )
                tasks.append(Problem(id=name, statement=text, theorem=drafts.EQUIVALENCE))
        for name, result in self._ask_the_judge(lean_auxiliary_set(Job.COMPARE, tasks)).items():
            asked[name].relation = Relation.EQUIVALENT if result["is_true"] else Relation.DIFFERENT

    def choose(self) -> None:
        materials = {each.problem.id: _for_the_judge(each) for each in self._remaining}
        results = self._ask_the_judge(auxiliary_set("choose-draft", materials))
        for each in self._remaining:
            result = results.get(each.problem.id)
            if result is None:
                each.left_out = "The judge gave no usable reply."
                continue
            each.choice = result["choice"]
            each.reasoning = result["reasoning"]
            each.differences = result["differences"]
            if each.choice is None:
                each.left_out = f"The judge found no draft faithful. {each.reasoning[:500]}".strip()

    def screen(self) -> None:
        remaining = self._remaining
        if not remaining:
            return
        chosen = ProblemSet("chosen", tuple(each.chosen() for each in remaining))
        for each, screened in zip(remaining, screen_set(chosen, self._runner.setup), strict=True):
            each.screen = screened.warnings
            fatal = ["contradictory_hypotheses", "trivially_false", "counterexample"]
            if is_suspect_if_settled(each.problem, is_true=True):
                fatal.append("trivially_true")
            faults = [screened.error, *map(screened.warnings.get, fatal)]
            fault = next(filter(None, faults), None)
            if fault:
                each.left_out = f"The screen refused the chosen draft. {fault}"

    def attack(self) -> None:
        chosen = [each.chosen() for each in self._remaining]
        results = self._ask_the_judge(lean_auxiliary_set(Job.ATTACK, chosen))
        for each in self._remaining:
            result = results.get(each.problem.id)
            if result is None:
                each.attack = "not settled"
                continue
            each.attack = "proved" if result["is_true"] else "disproved"
            if is_suspect_if_settled(each.problem, is_true=result["is_true"]):
                each.left_out = f"A short attempt {each.attack} the chosen draft."

    def result(self, name: str) -> Formalized:
        cost = sum_of(self._costs.values())
        record = {
            "authorship": "The drafts and the judge's words are model-written.",
            "judge": self._judge.name,
            "cost": cost.to_json(),
            "campaigns": {campaign: each.to_json() for campaign, each in self._costs.items()},
            "problems": {each.problem.id: each.to_json() for each in self._work},
        }
        project = self._runner.setup.project
        made = Imported(
            name=name,
            problems=[each.chosen() for each in self._remaining],
            excluded={each.problem.id: each.left_out for each in self._work if each.left_out},
            files={RECORD: json.dumps(record, indent=2, ensure_ascii=False) + "\n"},
            project=project if project and isinstance(locate(project), Address) else None,
        )
        return Formalized(made=made, formalizations=self._work, cost=cost)

    def _run(self, work: ProblemSet, models: Sequence[ModelSpec]) -> Results:
        if not work.problems:
            return {}
        name = self._runner.complete(work, models)
        self._costs[name] = self._runner.cost_of(name)
        return results_of(self._runner.ledger, name)

    def _ask_the_judge(self, work: ProblemSet) -> dict[str, JsonObject]:
        """Return the results that there are, by problem."""
        return {
            name: result
            for name, by_model in self._run(work, [self._judge]).items()
            for result in by_model.values()
            if result
        }


def _drafting_tasks(formalization: Formalization, count: int) -> list[Problem]:
    return [
        Problem(
            id=f"{formalization.problem.id} (draft {number})",
            statement=drafts.placeholder_file(formalization.header),
            theorem=drafts.PLACEHOLDER,
            informal=formalization.problem.informal,
            labels={"header": formalization.header},
        )
        for number in range(1, count + 1)
    ]


def _merge_identical(formalization: Formalization) -> list[str]:
    """Note which drafts repeat an earlier one but for comments, and return the letters of the others."""
    first_with: dict[str, str] = {}
    for letter, draft in formalization.drafts.items():
        first = first_with.setdefault(drafts.without_comments(draft.body), letter)
        if first != letter:
            formalization.comparisons.append(
                Comparison(first=first, second=letter, relation=Relation.IDENTICAL)
            )
    return list(first_with.values())


def _for_the_judge(formalization: Formalization) -> JsonObject:
    """A comment could name a draft's author, or plead for it, so the judge sees none."""
    return {
        "informal": formalization.problem.informal,
        "header": formalization.header,
        "drafts": {
            letter: drafts.without_comments(draft.body)
            for letter, draft in formalization.drafts.items()
        },
        "comparisons": [
            f"{each.first} and {each.second}: {each.relation}" for each in formalization.comparisons
        ],
    }
