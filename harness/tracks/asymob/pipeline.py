"""A campaign's results in the table that ASyMOB's own pipeline writes."""

from harness.grading import Grade
from harness.inputs.tables import write_csv
from harness.ledger import Ledger
from harness.providers.usage import usage_of
from harness.records.attempt_events import Marked, Settled
from harness.records.grades import regraded
from harness.report.figures.responses import Responses, StoredResponse
from harness.tracks.question_episode import mark

_COLUMNS = [
    "challenge_id",
    "variation",
    "source",
    "true_answer_sympy",
    "model",
    "code_execution",
    "full_answer",
    "final_answer_latex",
    "tokens_used",
    "symbolic_correct",
    "numeric_correct",
    "prompt",
]


def pipeline_results(responses: Responses) -> str:
    changed = regraded(responses.registration)
    rows = (_row(responses, each, each.attempt.id in changed) for each in responses.shown())
    return "\ufeff" + write_csv(_COLUMNS, rows)


def _grade(ledger: Ledger, response: StoredResponse) -> Grade | None:
    events = ledger.events(response.attempt.id, Marked)
    if not events:
        return None
    marked = events[-1].body
    answer = ledger.blob(marked.answer).decode()
    return Grade(marked.correct, symbolic=marked.symbolic, numeric=marked.numeric, answer=answer)


def _row(responses: Responses, response: StoredResponse, is_regraded: bool) -> list[object]:
    """A regrading records only its verdicts, so the two checks of a regraded response are made again."""
    ledger = responses.ledger
    problem = response.problem
    attempt = response.attempt
    model = responses.registration.settings.model(attempt.model)
    usages = [usage_of(model, event.body) for event in ledger.events(attempt.id, Settled)]
    marked = mark(problem, response.texts) if is_regraded else _grade(ledger, response)
    return [
        problem.id,
        problem.labels.get("family"),
        problem.source,
        problem.private["answer"],
        model.name.removesuffix(f" ({model.mode})"),
        {"code": True, "no-code": False}.get(model.mode or ""),
        response.texts["response"],
        marked.answer if marked else None,
        sum(usage.prompt + usage.output for usage in usages if usage) or None,
        marked.symbolic if marked else None,
        marked.numeric if marked else None,
        problem.statement,
    ]
