"""Reports as Markdown and as CSV."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from harness.inputs.tables import write_csv
from harness.interfaces.track import Track
from harness.records.outcomes import State
from harness.records.rows import Campaign, Row
from harness.report.figures.corrected import apply_corrections, retired_problems
from harness.report.figures.reading import track_of
from harness.report.figures.summary import not_a_score
from harness.report.render.blocks import Block, Heading, Note

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$!#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


@dataclass(frozen=True)
class _Line:
    """What one line of the CSV is made from."""

    campaign: str
    is_score: bool
    row: Row
    as_run: Row
    outcome: str
    judged_by: str
    caveat: str


_CSV_COLUMNS: dict[str, Callable[[_Line], object]] = {
    "campaign": lambda line: line.campaign,
    "is_score": lambda line: line.is_score,
    "attempt": lambda line: line.row.attempt,
    "problem": lambda line: line.row.problem,
    "model": lambda line: line.row.model,
    "outcome": lambda line: line.outcome,
    "solved": lambda line: line.row.solved,
    "verified": lambda line: line.row.solved and line.judged_by not in ("reported", "model"),
    "cost_usd": lambda line: line.row.cost.to_json()["cost_usd"],
    "unconfirmed_usd": lambda line: line.row.cost.to_json()["unconfirmed_usd"],
    "wall_seconds": lambda line: line.row.wall_seconds,
    "working_seconds": lambda line: line.row.working_seconds,
    "checker_seconds": lambda line: line.row.checker_seconds,
    "outcome_as_run": lambda line: line.as_run.outcome,
    "cost_usd_as_run": lambda line: line.as_run.cost.to_json()["cost_usd"],
    "judged_by": lambda line: line.judged_by,
    "total_usd": lambda line: line.row.cost.to_json()["total_usd"],
    "caveat": lambda line: line.caveat,
}
"""A new column goes last, since a reader may go by position."""


def markdown(blocks: Iterable[Block]) -> str:
    def plain(text: str) -> str:
        return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))

    parts = []
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f"{'#' * block.level} {plain(block.text)}")
        elif isinstance(block, Note):
            parts.append(
                f"> **{plain(block.text)}**" if block.tone == "warning" else plain(block.text)
            )
        else:
            rule = [
                "---:" if index in block.numeric else "---" for index in range(len(block.header))
            ]
            lines = [[*map(plain, block.header)], rule, *([*map(plain, row)] for row in block.rows)]
            parts.append("\n".join(f"| {' | '.join(cells)} |" for cells in lines))
    return "\n\n".join(parts) + "\n"


def attempts_csv(campaigns: Sequence[Campaign]) -> str:
    """Return a row for each planned attempt, with the superseded ones and those on retired problems."""
    lines = [line for campaign in campaigns for line in _lines(campaign)]
    cells = [[cell(line) for cell in _CSV_COLUMNS.values()] for line in lines]
    return write_csv(list(_CSV_COLUMNS), cells)


def _lines(campaign: Campaign) -> Iterator[_Line]:
    track = track_of(campaign)
    corrected = apply_corrections(campaign)
    retired = retired_problems(campaign.registration)
    is_score = not not_a_score(campaign, corrected.counted)
    for row, as_run in zip(corrected.every, campaign.all_rows, strict=True):
        is_retired = row.problem in retired and row.outcome != State.SUPERSEDED
        yield _Line(
            campaign=campaign.registration.name,
            is_score=is_score,
            row=row,
            as_run=as_run,
            outcome=State.RETIRED if is_retired else row.outcome,
            judged_by=_judge(track, as_run),
            caveat=campaign.caveat_of(row),
        )


def _judge(track: Track, ran: Row) -> str:
    if ran.is_only_reported:
        return "reported"
    return track.grading.judge_of(ran)
