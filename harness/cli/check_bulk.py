"""`erdos check --batch`."""

import json
import sys
from collections import Counter
from contextlib import aclosing, redirect_stdout
from pathlib import Path

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from harness.cli.exit_status import BAD_INPUT, status_of_checks
from harness.cli.options import printable
from harness.cli.terminal import console
from harness.errors import BadInput
from harness.inputs.quantities import show_count
from harness.inputs.text_files import read_text
from harness.lean.checker import Reason, Verdict
from harness.services.checking.bulk import Answer, check_result_file
from harness.services.checking.submissions import CheckOptions


async def check_in_bulk(
    path: Path,
    options: CheckOptions,
    ray: str | None,
    *,
    as_json: bool,
    header: Path | None,
    expected: str | None,
) -> int:
    """Print an answer for each proof, and return the exit status. `header` serves the rows that have none."""
    header_text = read_text(header) if header else ""
    counts: Counter[str] = Counter()
    verdicts: set[Verdict] = set()
    rows = 0
    from_before = 0
    bytes_read = 0
    out = sys.stdout
    errors = console(stderr=True)
    columns = (
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.description}"),
    )
    # Receipts on the same terminal show the progress themselves, and would be drawn over.
    has_no_bar = not errors.is_terminal or out.isatty()
    with Progress(
        *columns, console=errors, transient=True, disable=has_no_bar, redirect_stdout=False
    ) as bar:
        task = bar.add_task("", total=path.stat().st_size if path.is_file() else None)
        with redirect_stdout(sys.stderr):  # Ray prints its news there.
            async with aclosing(check_result_file(path, options, ray, header_text)) as answers:
                async for answer in answers:
                    print(
                        json.dumps(answer.to_json()) if as_json else _line(answer),
                        file=out,
                        flush=True,
                    )
                    receipt = answer.receipt
                    rows += answer.sample in (None, 1)
                    counts[
                        Reason.BAD_INPUT if receipt.reason is Reason.BAD_INPUT else receipt.verdict
                    ] += 1
                    verdicts.add(receipt.verdict)
                    from_before = from_before + answer.is_from_before
                    bytes_read = max(bytes_read, answer.bytes_read)
                    bar.update(task, completed=bytes_read, description=_in_words(counts))
    if not counts:
        raise BadInput(f"{path} has no rows.")
    if from_before:
        resumed = f" {from_before:,} of them were answered before an interruption."
    else:
        resumed = ""
    proofs = "" if counts.total() == rows else f"{counts.total():,} proofs in "
    print(f"{proofs}{show_count(rows, 'row')}: {_in_words(counts)}.{resumed}", file=sys.stderr)
    if counts[Reason.BAD_INPUT]:
        return BAD_INPUT
    return status_of_checks(verdicts, expected)


def _in_words(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {kind.replace('_', ' ')}" for kind, count in counts.most_common())


def _line(answer: Answer) -> str:
    receipt = answer.receipt
    name = f"line {answer.line}" if answer.id is None else answer.id
    if receipt.reason:
        why = f" ({receipt.reason}) {' '.join(receipt.message.split())[:200]}"
    else:
        why = ""
    sample = "" if answer.sample is None else f", sample {answer.sample}"
    further = receipt.further_axioms
    if further and not receipt.reason:
        assuming = f", assuming {' '.join(', '.join(further).split())}"
    else:
        assuming = ""
    return printable(f"{' '.join(str(name).split())}{sample}: {receipt.verdict}{assuming}{why}")
