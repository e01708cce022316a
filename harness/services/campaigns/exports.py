"""Exporting a campaign as a bundle, as logs or as a table. Hidden problems are left out."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from harness.audit.bundle import unprotected_secrets, write_bundle
from harness.errors import BadInput
from harness.files import JsonObject, json_lines, replace_file, replacing
from harness.inputs.tables import write_csv
from harness.interfaces.registries import TRACKS
from harness.ledger import Ledger
from harness.records.campaign_events import Judged
from harness.records.secrecy import is_hidden
from harness.report.figures.calls import calls_of
from harness.report.figures.given_grades import grades_given
from harness.report.figures.responses import Responses, StoredResponse
from harness.report.render.calls import calls_csv, daily_totals, days_csv
from harness.report.render.inspect_logs import write_inspect_logs

_GRADE_COLUMNS = (
    "attempt",
    "problem",
    "model",
    "grader",
    "role",
    "score",
    "stage",
    "false_claim",
    "marks",
    "comment",
)


def export_formats() -> list[str]:
    of_tracks = dict.fromkeys(
        form for track in TRACKS.all() for form in track.reporting.exporters()
    )
    return ["bundle", "inspect", "responses", "grades", "calls", *of_tracks]


@dataclass(frozen=True)
class Exported:
    files: list[Path]
    seal: str | None = None
    notes: list[str] = field(default_factory=list)


def export_campaign(
    ledger: Ledger,
    name: str,
    form: str,
    out: Path,
    *,
    transcripts: bool | None,
    reveal_secrets: bool,
) -> Exported:
    forms = export_formats()
    if form not in forms or (form == "bundle" and out.suffix.lower() != ".zip"):
        raise BadInput(
            f"Give --out FILE.zip for a bundle, or --format with one of {', '.join(forms[1:])} or project."
        )
    if form != "bundle" and transcripts is False:
        raise BadInput(
            "--no-transcripts is only for a bundle. It would leave nothing out of this format."
        )
    if form == "inspect":
        return Exported(write_inspect_logs(ledger, name, out))
    if form == "calls":
        return _export_calls(ledger, name, out)
    if form == "bundle":
        leak = not reveal_secrets and unprotected_secrets(ledger, name)
        if leak:
            raise BadInput(
                f"{leak} To export it for people who may know them, give --reveal-secrets."
            )
        with replacing(out) as draft:
            notes = write_bundle(ledger, name, draft, transcripts=transcripts)
        registration = ledger.registration(name)
        if not registration.is_complete:
            notes = [*notes, "The campaign is unfinished, so this bundle is no score."]
        return Exported([out], seal=registration.seal, notes=notes)
    replace_file(out, export_table(ledger, name, form).encode(errors="replace"))
    hidden = sum(map(is_hidden, ledger.registration(name).all_problems()))
    return Exported(
        [out], notes=[f"Hidden problems are left out, and the set has {hidden}."] if hidden else []
    )


def _export_calls(ledger: Ledger, name: str, out: Path) -> Exported:
    """The totals have a file of their own, so that the column `cost` adds up to the campaign's cost."""
    calls = calls_of(ledger, name)
    by_day = out.with_name(f"{out.stem}-by-day{out.suffix}")
    replace_file(out, calls_csv(calls).encode(errors="replace"))
    replace_file(by_day, days_csv(calls).encode(errors="replace"))
    notes = list(daily_totals(calls))
    judging = dict.fromkeys(each.errand for each in ledger.registration(name).bodies(Judged))
    if judging:
        notes.append(f"Its judges' calls are in campaigns of their own: {', '.join(judging)}.")
    return Exported([out, by_day], notes=notes)


def export_table(ledger: Ledger, name: str, form: str) -> str:
    responses = Responses(ledger, name)
    if form == "responses":
        return json_lines(map(_record, responses.shown()))
    if form == "grades":
        given = grades_given(responses.registration)
        rows = [
            [
                each.attempt.id,
                each.problem.id,
                each.attempt.model,
                grade.by,
                grade.role,
                grade.score,
                grade.marks.get("stage"),
                grade.marks.get("false_claim"),
                json.dumps(grade.marks),
                grade.comment,
            ]
            for each in responses.shown()
            for grade in given.get(each.attempt.id, ())
        ]
        return "\ufeff" + write_csv(_GRADE_COLUMNS, rows)
    exporters = responses.track.reporting.exporters()
    if form not in exporters:
        needed = " or ".join(
            track.name for track in TRACKS.all() if form in track.reporting.exporters()
        )
        raise BadInput(
            f"The format {form} is for the track {needed}, and {name} is of the track {responses.track.name}."
        )
    return exporters[form](ledger, name)


def _record(response: StoredResponse) -> JsonObject:
    attempt = response.attempt
    date = datetime.fromtimestamp(response.event.at / 1000, UTC).isoformat()
    about = {
        "attempt": attempt.id,
        "problem": attempt.problem,
        "model": attempt.model,
        "outcome": attempt.outcome,
    }
    return about | {"date": date} | response.event.data | response.texts
