"""Drawing blocks on a terminal. Text from problems and models is never read as markup."""

import sys
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from harness.cli.options import printable
from harness.report.blocks import Block, Heading, Note

_TONES = {"plain": "", "good": "green", "warning": "yellow", "quiet": "dim"}
_WIDTH_WHEN_PIPED = 200


def console(*, stderr: bool = False) -> Console:
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(
        stderr=stderr, markup=False, highlight=False, emoji=False, width=None if is_terminal else _WIDTH_WHEN_PIPED
    )


def draw(blocks: Iterable[Block], *, stderr: bool = False) -> None:
    out = console(stderr=stderr)
    for position, block in enumerate(blocks):
        if isinstance(block, Heading):
            out.print(Text("\n" * bool(position) + printable(block.text), "bold"))
        elif isinstance(block, Note):
            out.print(Text(printable(block.text), _TONES[block.tone]), soft_wrap=True)
        else:
            table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
            for index, name in enumerate(block.header):
                table.add_column(
                    Text(printable(name)), justify="right" if index in block.numeric else "left", overflow="fold"
                )
            for row in block.rows:
                table.add_row(*(Text(printable(cell)) for cell in row))
            out.print(table)
