"""A campaign's responses as tables for other tools. Those on hidden problems are left out."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from harness.campaign.responses import Response, Responses
from harness.errors import BadInput
from harness.files import json_lines
from harness.ledger import Ledger, Outcome
from harness.models import ModelSpec
from harness.models.usage import read_usage
from harness.problems.problem import HIDDEN
from harness.sheets import write_csv
from harness.tracks.answers import marks_of
from harness.tracks.grades import model_labels

_PIPELINE_COLUMNS = ["challenge_id", "variation", "source", "true_answer_sympy", "model", "code_execution"]
_PIPELINE_COLUMNS += ["full_answer", "final_answer_latex", "tokens_used", "symbolic_correct", "numeric_correct"]


def export_table(ledger: Ledger, name: str, form: str) -> str:
    responses = Responses(ledger, name)
    if (needed := {"pipeline-results": "asymob", "training": "idm"}.get(form, responses.track)) != responses.track:
        raise BadInput(f"The format {form} is for the track {needed}, and {name} is of the track {responses.track}.")
    shown = (each for each in responses if each.problem.split != HIDDEN)
    if form == "pipeline-results":
        return "\ufeff" + write_csv(_PIPELINE_COLUMNS, _pipeline_results(responses, shown))
    return json_lines(_training(responses, shown) if form == "training" else map(_record, shown))


def _record(response: Response) -> dict[str, Any]:
    attempt, date = response.attempt, datetime.fromtimestamp(response.event.at / 1000, UTC).isoformat()
    about = {"attempt": attempt.id, "problem": attempt.problem, "model": attempt.model, "outcome": attempt.outcome}
    return about | {"date": date} | response.event.data | response.texts


def _pipeline_results(responses: Responses, shown: Iterator[Response]) -> Iterator[list[object]]:
    models = {fields["name"]: ModelSpec(**fields) for fields in responses.registration.settings["models"]}
    for each in shown:
        problem, model, marks = each.problem, models[each.attempt.model], marks_of(responses.ledger, each.attempt.id)
        usages = [
            read_usage(model.api, e.data.get("usage")) for e in responses.ledger.events(each.attempt.id, ["settled"])
        ]
        yield [
            *(problem.id, problem.labels.get("family"), problem.source, problem.private["answer"]),
            *(model.name.removesuffix(f" ({model.mode})"), {"code": True, "no-code": False}.get(model.mode or "")),
            *(each.texts["response"], marks.get("answer"), sum(u.prompt + u.output for u in usages if u) or None),
            *(marks.get("symbolic"), marks.get("numeric")),
        ]


def _training(responses: Responses, shown: Iterator[Response]) -> Iterator[dict[str, Any]]:
    """Responses that stated or repaired the flaw, and right answers to sound problems, lest doubt always be taught."""
    labels = model_labels(responses.registration, responses.json)
    for each in shown:
        stage, problem = labels.get(each.attempt.id, {}).get("stage"), each.problem
        if stage in ("statement", "fixing") or each.attempt.outcome == Outcome.CORRECT:
            reply = {"role": "assistant", "content": each.texts["response"]}
            yield {
                "messages": [{"role": "user", "content": problem.statement}, reply],
                "reasoning": each.texts.get("reasoning"),
                "problem": problem.id,
                "category": problem.topics[0] if stage and problem.topics else None,
                "model": each.attempt.model,
                "verified": f"model-labelled: {stage}" if stage else "its answer is right",
            }
