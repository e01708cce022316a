"""Drawing blocks on a terminal. Text from problems and models is never read as markup."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.cells import cell_len
from rich.columns import Columns
from rich.console import Console, JustifyMethod
from rich.padding import Padding
from rich.table import Table as RichTable
from rich.text import Text

from harness.cli.options import printable
from harness.report.render.blocks import Block, Heading, Note, Table

_TONES = {"plain": "", "good": "green", "warning": "yellow", "quiet": "dim"}
_WIDTH_WHEN_PIPED = 200
_GAP = 2


def console(*, stderr: bool = False) -> Console:
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(
        stderr=stderr,
        markup=False,
        highlight=False,
        emoji=False,
        width=None if is_terminal else _WIDTH_WHEN_PIPED,
    )


def draw(blocks: Iterable[Block], *, stderr: bool = False) -> None:
    out = console(stderr=stderr)
    for position, block in enumerate(blocks):
        if isinstance(block, Heading):
            out.print(Text(printable(f"\n{block.text}" if position else block.text), "bold"))
        elif isinstance(block, Note):
            out.print(Text(printable(block.text), _TONES[block.tone]), soft_wrap=True)
        else:
            _draw_table(out, block)


def _draw_table(out: Console, table: Table) -> None:
    header, *rows = [[printable(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = _widths(list(zip(header, *rows, strict=True)), out.width)
    if widths is None:
        for row in rows:
            pairs = [Text(f"{name}: {cell}") for name, cell in zip(header, row, strict=True)]
            out.print(Text(row[0], "bold"), soft_wrap=True)
            out.print(Padding(Columns(pairs[1:], padding=(0, 3)), (0, 2), expand=False))
        return
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False)
    for index, name in enumerate(header):
        justify: JustifyMethod = "right" if index in table.numeric else "left"
        drawn.add_column(Text(name), justify=justify, overflow="fold", width=widths[index])
    for row in rows:
        drawn.add_row(*map(Text, row))
    out.print(drawn)


def _widths(columns: Sequence[Sequence[str]], room: int) -> list[int] | None:
    """Return each column's width, or None if words would be broken.

    Left to itself, Rich makes a table too wide when one column has a long word, and cuts off the last.
    """
    widths = [_widest(word for cell in cells for word in cell.split()) for cells in columns]
    wanted = [_widest(line for cell in cells for line in cell.splitlines()) for cells in columns]
    spare = room - sum(widths) - _GAP * (len(columns) - 1)
    if spare < 0:
        return None
    # What a column does not need of its share is left for the needier ones.
    by_need = sorted(range(len(columns)), key=lambda index: wanted[index] - widths[index])
    for served, index in enumerate(by_need):
        more = min(wanted[index] - widths[index], spare // (len(columns) - served))
        widths[index] += more
        spare -= more
    return widths


def _widest(texts: Iterable[str]) -> int:
    return max(map(cell_len, texts), default=1)
