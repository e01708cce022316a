"""Transcripts as Inspect's JSON logs, one for each model, which `inspect view` opens."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from harness.ledger import Event, Ledger
from harness.models import Reply
from harness.models.usage import read_usage
from harness.report.corrected import corrected_rows
from harness.report.figures import grouped
from harness.report.rows import Campaign, Row
from harness.report.summary import summary_of
from harness.report.transcript import with_content


def write_inspect_logs(ledger: Ledger, name: str, folder: Path) -> list[Path]:
    """Attempts on hidden problems keep their score and lose their text."""
    campaign = Campaign.read(ledger, name)
    report, problems, files = summary_of(campaign), campaign.problems(), []
    created = datetime.fromtimestamp(report["registered_at"] / 1000, UTC)
    by_model = grouped(corrected_rows(campaign), lambda row: row.model)
    folder.mkdir(parents=True, exist_ok=True)
    for index, (model, figures) in enumerate(zip(campaign.settings["models"], report["models"], strict=True)):
        identity, rows = f"{report['registration'][:20]}{index}", by_model[model["name"]]
        files.append(
            folder / f"{created:%Y-%m-%dT%H-%M-%S}+00-00_{re.sub(r'[^A-Za-z0-9-]', '-', name)}_{identity}.json"
        )
        with files[-1].open("w", encoding="utf-8") as file:  # A sample at a time, since transcripts are long.
            file.write(json.dumps(_header(report, figures, identity, created.isoformat()))[:-1] + ', "samples": [')
            epochs: dict[str, int] = {}
            for position, row in enumerate(rows):
                epochs[row.problem] = epochs.get(row.problem, 0) + 1
                sample = _sample(ledger, row, model, problems.get(row.problem)) | {"epoch": epochs[row.problem]}
                file.write("," * bool(position) + json.dumps(sample))
            file.write("]}\n")
    return files


def _header(report: dict[str, Any], figures: dict[str, Any], identity: str, created: str) -> dict[str, Any]:
    score = {
        "name": "erdos",
        "scorer": "erdos",
        "metrics": {"accuracy": {"name": "accuracy", "value": figures["rate"]}},
    }
    about = {key: report[key] for key in ("is_score", "not_a_score", "registration", "seal", "budget")}
    ended = figures["planned"] - sum(figures["outcomes"].get(key, 0) for key in ("unfinished", "not_started"))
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
        "results": {"total_samples": figures["planned"], "completed_samples": ended, "scores": [score]},
    }


def _sample(ledger: Ledger, row: Row, model: dict[str, Any], problem: dict[str, Any] | None) -> dict[str, Any]:
    events = ledger.events(row.attempt)
    threads: dict[str, list[dict[str, Any]]] = {}
    for event, content in with_content(ledger, events if problem else []):
        threads.setdefault(event.data.get("thread", "main"), []).extend(_messages(event, content))
    api = model["model"].partition("/")[0]
    usages = [
        usage for event in events if event.kind == "settled" and (usage := read_usage(api, event.data.get("usage")))
    ]
    tokens = {
        "input_tokens": sum(usage.input for usage in usages),
        "output_tokens": sum(usage.output for usage in usages),
        "total_tokens": sum(usage.prompt + usage.output for usage in usages),
        "input_tokens_cache_read": sum(usage.cache_read for usage in usages),
        "input_tokens_cache_write": sum(usage.cache_write + usage.cache_write_long for usage in usages),
    }
    money = {"cost_usd": str(row.cost), "unconfirmed_usd": str(row.unconfirmed)}
    return {
        "id": row.problem,
        "input": (problem or {}).get("statement", ""),
        "target": "",
        "messages": threads.pop("main", []),
        "scores": {"erdos": {"value": "C" if row.solved else "I", "answer": row.outcome}},
        "metadata": {"attempt": row.attempt, "outcome": row.outcome, **money, "helpers": threads},
        "model_usage": {model["name"]: tokens},
        "total_time": row.wall_seconds,
        "working_time": row.working_seconds,
    }


def _messages(event: Event, content: dict[str, bytes]) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = []
    if "opening" in content:
        opening = json.loads(content["opening"])
        messages += [{"role": "system", "content": opening["system"]}, {"role": "user", "content": opening["task"]}]
    if "reply" in content:
        reply = Reply.from_bytes(content["reply"])
        parts = [{"type": "reasoning", "reasoning": reply.reasoning}] * bool(reply.reasoning) + [
            {"type": "text", "text": reply.text}
        ]
        calls = [{"id": call.id, "function": call.name, "arguments": call.parsed() or {}} for call in reply.calls]
        messages.append({"role": "assistant", "content": parts, "tool_calls": calls or None})
    if "output" in content:
        result = {
            "tool_call_id": event.data["call"],
            "function": event.data["name"],
            "content": content["output"].decode(),
        }
        messages.append({"role": "tool", **result})
    return messages + [
        {"role": "user", "content": content[key].decode()} for key in ("text", "context") if key in content
    ]
