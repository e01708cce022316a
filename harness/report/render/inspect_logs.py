"""Transcripts as Inspect's JSON logs, one for each model, which `inspect view` opens."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

from harness.files import JsonObject
from harness.interfaces.messages import Reply
from harness.ledger import Ledger
from harness.metering.proxy.reading import newly_told
from harness.providers.usage import usage_of
from harness.records.attempt_events import Flagged, RequestRefused, Settled, ToolUsed
from harness.records.events import Body, Event, of_kind
from harness.records.model import ModelSpec
from harness.records.problem import Problem
from harness.records.report import ModelFigures, Report
from harness.records.rows import Row
from harness.records.secrecy import shown
from harness.report.figures.corrected import corrected_rows
from harness.report.figures.models import grouped
from harness.report.figures.reading import read_campaign
from harness.report.figures.summary import summary_of
from harness.report.live.transcript import thread_of, with_content

_METADATA = ("is_score", "not_a_score", "registration", "seal", "budget")


def write_inspect_logs(ledger: Ledger, name: str, folder: Path) -> list[Path]:
    """Attempts on hidden problems keep their score and lose their text."""
    campaign = read_campaign(ledger, name)
    report = summary_of(campaign)
    problems = {problem.id: problem for problem in shown(campaign.public_problems.values())}
    files = []
    created = datetime.fromtimestamp(report["registered_at"] / 1000, UTC)
    by_model = grouped(corrected_rows(campaign), lambda row: row.model)
    folder.mkdir(parents=True, exist_ok=True)
    for index, (model, figures) in enumerate(
        zip(campaign.settings.models, report["models"], strict=True)
    ):
        identity = f"{report['registration'][:20]}{index}"
        rows = by_model[model.name]
        files.append(
            folder
            / f"{created:%Y-%m-%dT%H-%M-%S}+00-00_{re.sub(r'[^A-Za-z0-9-]', '-', name)}_{identity}.json"
        )
        with files[-1].open("w", encoding="utf-8") as file:
            # A sample at a time, since transcripts are long.
            file.write(
                json.dumps(_header(report, figures, identity, created.isoformat()))[:-1]
                + ', "samples": ['
            )
            epochs: dict[str, int] = {}
            for position, row in enumerate(rows):
                epochs[row.problem] = epochs.get(row.problem, 0) + 1
                sample = _sample(ledger, row, model, problems.get(row.problem)) | {
                    "epoch": epochs[row.problem]
                }
                file.write(f",{json.dumps(sample)}" if position else json.dumps(sample))
            file.write("]}\n")
    return files


def _header(report: Report, figures: ModelFigures, identity: str, created: str) -> JsonObject:
    score = {
        "name": "erdos",
        "scorer": "erdos",
        "metrics": {"accuracy": {"name": "accuracy", "value": figures["rate"]}},
    }
    about = {key: value for key, value in report.items() if key in _METADATA}
    ended = figures["planned"] - sum(
        figures["outcomes"].get(key, 0) for key in ("unfinished", "not_started")
    )
    return {
        "version": 2,
        "status": "success" if ended == figures["planned"] else "cancelled",
        "eval": {
            **dict.fromkeys(("eval_id", "run_id", "task_id"), identity),
            "created": created,
            "task": report["name"],
            "dataset": {"name": report["set"]["name"], "samples": figures["problems"]},
            "model": figures["model"],
            "config": {"epochs": (report["budget"] or {}).get("attempts", 1)},
            "metadata": about,
        },
        "results": {
            "total_samples": figures["planned"],
            "completed_samples": ended,
            "scores": [score],
        },
    }


def _sample(ledger: Ledger, row: Row, model: ModelSpec, problem: Problem | None) -> JsonObject:
    events = ledger.events(row.attempt)
    threads: dict[str, list[JsonObject]] = {}
    for event, content in with_content(ledger, events if problem else []):
        threads.setdefault(thread_of(event), []).extend(_messages(event, content))
    read = [usage_of(model, event.body) for event in of_kind(events, Settled)]
    usages = [usage for usage in read if usage]
    tokens = {
        "input_tokens": sum(usage.input for usage in usages),
        "output_tokens": sum(usage.output for usage in usages),
        "total_tokens": sum(usage.prompt + usage.output for usage in usages),
        "input_tokens_cache_read": sum(usage.cache_read for usage in usages),
        "input_tokens_cache_write": sum(
            usage.cache_write + usage.cache_write_long for usage in usages
        ),
    }
    return {
        "id": row.problem,
        "input": problem.statement if problem else "",
        "target": "",
        "messages": threads.pop("main", []),
        "scores": {"erdos": {"value": "C" if row.solved else "I", "answer": row.outcome}},
        "metadata": {
            "attempt": row.attempt,
            "outcome": row.outcome,
            **row.cost.to_json(),
            "helpers": threads,
        },
        "model_usage": {model.name: tokens},
        "total_time": row.wall_seconds,
        "working_time": row.working_seconds,
    }


def _messages(event: Event[Body], content: dict[str, bytes]) -> list[JsonObject]:
    messages: list[JsonObject] = []
    if "opening" in content:
        opening = json.loads(content["opening"])
        messages += [
            {"role": "system", "content": opening["system"]},
            {"role": "user", "content": opening["task"]},
        ]
    for told in newly_told(content["request"]) if "request" in content else ():
        messages.append(
            {"role": told.role, "content": told.text}
            | ({"tool_call_id": told.call} if told.call else {})
        )
    if isinstance(event.body, RequestRefused | Flagged):
        return []
    if "reply" in content:
        reply = Reply.from_bytes(content["reply"])
        parts = [{"type": "reasoning", "reasoning": reply.reasoning}] if reply.reasoning else []
        parts.append({"type": "text", "text": reply.text})
        calls = [
            {"id": call.id, "function": call.name, "arguments": call.parsed() or {}}
            for call in reply.calls
        ]
        messages.append({"role": "assistant", "content": parts, "tool_calls": calls or None})
    if isinstance(event.body, ToolUsed):
        result = {
            "tool_call_id": event.body.call,
            "function": event.body.name,
            "content": content["output"].decode(),
        }
        messages.append({"role": "tool", **result})
    return messages + [
        {"role": "user", "content": content[key].decode()}
        for key in ("text", "context")
        if key in content
    ]
