"""An attempt's plan as people watch it: the graph as rows of a tree, with each lemma's state, workers and cost."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypedDict

from harness.ledger import AttemptRecord, Ledger
from harness.metering.shares import ThreadCosts
from harness.records.attempt_events import CallClosed, Delegated, PlanChanged, Reserved, WorkerEnded
from harness.records.cost import CostFields, sum_of
from harness.records.plan import LEMMA_LIST, THEOREM, Graph, Place


class LemmaStatus(CostFields):
    """The cost is that of the lemma's own workers, as it was metered."""

    name: str
    statement: str
    state: str
    uses: list[str]
    workers: list[str]
    is_assigned: bool
    """Whether a worker has it now, or waits for its turn."""


class TreeRow(TypedDict):
    branch: str
    """The lines that lead to it from the theorem. They are empty for a lemma that the theorem does not rest on."""
    lemma: str
    is_repeated: bool


class PlanStatus(TypedDict):
    attempt: str
    state: str
    """`complete` if all that the theorem needs is proved, `broken` if it needs a refuted lemma, or `in progress`."""
    aims_at_a_disproof: bool
    uses: list[str]
    counts: dict[str, int]
    lemmas: dict[str, LemmaStatus]
    tree: list[TreeRow]


def campaign_plans(ledger: Ledger, name: str) -> list[PlanStatus]:
    budget = ledger.registration(name).settings.budget  # Outside claims have none.
    if budget is None or "delegate" not in budget.tools:
        return []
    records = sorted(ledger.attempts(name), key=lambda record: bool(record.outcome))
    return [plan for record in records if record.length and (plan := plan_of(ledger, record))]


def plan_of(ledger: Ledger, record: AttemptRecord) -> PlanStatus | None:
    graph = Graph()
    for event in ledger.events(record.id, PlanChanged):
        stated = event.body.stated
        graph.apply(event.body, LEMMA_LIST.validate_json(ledger.blob(stated)) if stated else [])
    if not graph.lemmas:
        return None
    lemmas = _lemma_statuses(ledger, record, graph)
    unused = [TreeRow(branch="", lemma=name, is_repeated=False) for name in graph.unused()]
    return PlanStatus(
        attempt=record.id,
        state=_theorems_state(graph),
        aims_at_a_disproof=graph.aims_at_a_disproof,
        uses=graph.uses[THEOREM],
        counts=dict(Counter(lemma["state"] for lemma in lemmas.values()).most_common()),
        lemmas=lemmas,
        tree=[*_tree_rows(list(graph.tree())[1:]), *unused],
    )


def _theorems_state(graph: Graph) -> str:
    """Only a certified submission proves the theorem, so a plan never says that it is proved."""
    return {"proved": "complete", "reduced": "in progress", "open": "broken"}[graph.states[THEOREM]]


def _lemma_statuses(ledger: Ledger, record: AttemptRecord, graph: Graph) -> dict[str, LemmaStatus]:
    costs = ThreadCosts()
    costs.add(ledger.stored_events(record.id, Reserved, CallClosed))
    delegated = [event.body for event in ledger.events(record.id, Delegated)]
    ended = {event.body.worker for event in ledger.events(record.id, WorkerEnded)}
    statuses = {}
    for name, lemma in graph.lemmas.items():
        workers = [each.worker for each in delegated if each.lemma == name]
        statuses[name] = LemmaStatus(
            name=name,
            statement=" ".join(lemma.statement.split()).removeprefix(": "),
            state=graph.states[name].value,
            uses=graph.uses.get(name, []),
            workers=workers,
            is_assigned=not record.outcome and not ended.issuperset(workers),
            **sum_of(costs.costs[worker] for worker in workers).to_json(),
        )
    return statuses


def _tree_rows(places: Sequence[Place]) -> Iterator[TreeRow]:
    """Draw from the bottom up, since a line goes on past a row only if a sibling comes later."""
    rows = []
    goes_on: set[int] = set()
    for place in reversed(places):
        lines = ["│ " if depth in goes_on else "  " for depth in range(1, place.depth)]
        fork = "├ " if place.depth in goes_on else "└ "
        rows.append(
            TreeRow(branch="".join([*lines, fork]), lemma=place.name, is_repeated=place.is_repeated)
        )
        goes_on = {depth for depth in goes_on if depth < place.depth} | {place.depth}
    return reversed(rows)
