"""`erdos papers`."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli import options
from harness.cli.options import parsed, printable
from harness.inputs.quantities import parse_day, show_count

app = typer.Typer(
    help="Build and search the offline papers.", no_args_is_help=True, rich_markup_mode=None
)

Folder = Annotated[
    Path,
    typer.Option(
        "--papers",
        metavar="DIR",
        envvar="ERDOS_PAPERS",
        help="Use the corpus of papers in this folder.",
    ),
]


@app.command()
def add(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH...",
            help="Add these PDF, LaTeX, text or arXiv source files, folders of them, or a corpus in Epoch's layout.",
        ),
    ],
    date: Annotated[
        str | None,
        typer.Option(
            metavar="YYYY-MM-DD",
            help="Give this date to the papers that carry none, such as the day on which you downloaded them. Any "
            "--cutoff hides a paper with no date.",
        ),
    ] = None,
    corpus: Folder = Path("papers"),
    as_json: options.Json = False,
) -> None:
    """Add papers to a corpus. What is there already is not read again.

    Example: erdos papers add ~/arxiv/math.NT
    """
    from itertools import chain

    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    from harness.cli.terminal import console
    from harness.errors import BadInput
    from harness.papers.corpus import Corpus
    from harness.papers.reading import Found, find_papers

    day = parsed("--date", date, parse_day)
    out = console(stderr=True)
    missing = [source for source in sources if not source.exists()]
    if missing:
        raise BadInput(f"There is no file or folder {missing[0]}.")
    columns = (SpinnerColumn(), TextColumn("{task.completed:,.0f} papers"), TimeElapsedColumn())
    with Progress(*columns, console=out, transient=True, disable=not out.is_terminal) as progress:
        task = progress.add_task("")

        def on_each(found: Found, why_skipped: str) -> None:
            if why_skipped:
                out.print(printable(f"Skipped {found.origin}: {why_skipped}."), soft_wrap=True)
            else:
                progress.advance(task)
                if not out.is_terminal and (done := int(progress.tasks[0].completed)) % 10_000 == 0:
                    out.print(f"{done:,} papers")

        added = Corpus.create(corpus).add(
            chain.from_iterable(map(find_papers, sources)), day, on_each
        )
    if as_json:
        options.print_json(vars(added))
    else:
        print(
            f"{added.new:,} added, {added.unchanged:,} unchanged, {added.skipped:,} skipped, in {corpus}."
        )
        if added.undated:
            print(
                f"{added.undated:,} have no date, so any cutoff hides them. --date gives them one."
            )


@app.command()
def search(
    query: Annotated[
        list[str],
        typer.Argument(
            metavar="WORDS...",
            help="Search for these words. A phrase in double quotes must occur, so protect the quotes from the shell, "
            "as in '\"sidon sets\"'.",
        ),
    ],
    cutoff: options.Cutoff = None,
    limit: Annotated[
        int, typer.Option(min=1, max=1000, metavar="N", help="Show at most this many papers.")
    ] = 10,
    corpus: Folder = Path("papers"),
    as_json: options.Json = False,
) -> None:
    """Search as an agent would.

    Example: erdos papers search sidon sets --cutoff 2025-12-31
    """
    from harness.papers.corpus import Corpus, show_hits

    hits = Corpus(corpus, parsed("--cutoff", cutoff, parse_day)).search(" ".join(query), limit)
    if as_json:
        options.print_json([vars(hit) for hit in hits])
    else:
        print(printable(show_hits(hits)))


@app.command()
def read(
    paper: Annotated[
        str,
        typer.Argument(
            metavar="ID",
            help="Read the paper that has this id. `erdos papers search` shows the ids.",
        ),
    ],
    page: Annotated[
        int,
        typer.Option(
            metavar="N",
            help="Print this page, counting from 1. Pages are equal stretches of the text, not those of the PDF.",
        ),
    ] = 1,
    corpus: Folder = Path("papers"),
) -> None:
    """Print a page of a paper.

    Example: erdos papers read 2101.00001 --page 2
    """
    from harness.papers.corpus import Corpus

    print(printable(Corpus(corpus).read(paper, page)))


@app.command()
def info(
    cutoff: options.Cutoff = None, corpus: Folder = Path("papers"), as_json: options.Json = False
) -> None:
    """Print how many papers there are, and the hash that a campaign would record.

    Example: erdos papers info --cutoff 2025-12-31
    """
    from harness.papers.corpus import Corpus

    count, content_hash = Corpus(corpus, parsed("--cutoff", cutoff, parse_day)).measure()
    if as_json:
        options.print_json({"papers": count, "hash": content_hash})
    else:
        print(f"{show_count(count, 'paper')}, hash {content_hash}")
