"""Whether each mark, grade and label on the record comes from where it must."""

from collections.abc import Iterator, Sequence

from harness.graders.rubrics import RUBRICS
from harness.ledger import Event, Ledger, Outcome
from harness.report.rows import Campaign, Row
from harness.tracks.errands import labels_of

_MARKS: dict[str, bool] = {Outcome.CORRECT: True, Outcome.WRONG: False}


def mark_faults(row: Row, events: Sequence[Event], track: str) -> Iterator[str]:
    if row.outcome in (Outcome.PROVED, Outcome.DISPROVED) and track != "lean":
        yield f"it ended as {row.outcome}, which only a kernel can say"
    elif row.outcome in _MARKS and track in RUBRICS:
        yield f"it ended as {row.outcome}, which no grader can say in the track {track}"
    elif row.outcome in _MARKS:
        marks = [event.data["correct"] for event in events if event.kind == "marked"]
        if marks != [_MARKS[row.outcome]] or not any(event.kind == "answered" for event in events):
            yield f"it ended as {row.outcome} with no such mark"


def grade_faults(campaign: Campaign, ledger: Ledger | None) -> Iterator[str]:
    """With a ledger, a judge's labels are held to its errand. A bundle holds only one campaign."""
    if not (events := [event for event in campaign.registration.events if event.kind in ("graded", "judged")]):
        return
    answered = {row.attempt for row in campaign.rows if row.outcome == Outcome.ANSWERED or "lemmas" in row.facts}
    parts = RUBRICS[campaign.track].parts if campaign.track in RUBRICS else {}
    for event in events:
        given = campaign.json(event.blobs["marks" if event.kind == "graded" else "labels"])
        if not given.keys() <= answered or (event.kind == "graded" and not parts):
            yield f"event {event.seq} grades an attempt that has nothing to grade"
        if any(marks[part] not in range(most + 1) for marks in given.values() for part, (most, _) in parts.items()):
            yield f"event {event.seq} has a grade that is off the scale"
        is_at_hand = ledger and ledger.has_campaign(event.data.get("errand", ""))
        if ledger and is_at_hand and not given.items() <= labels_of(ledger, event.data["errand"]).items():
            yield f"the labels in event {event.seq} are not those that {event.data['errand']} gave"
