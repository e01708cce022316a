"""What a terminal is shown: whole tables at any width, and each fault once."""

import re
from collections import Counter

import pytest
import small_track
from rich.console import Console
from scripted import Turn

from harness.cli import terminal
from harness.report.render.blocks import Table

OUTCOMES = Table(
    ["Model", "Outcomes", "Rejected submissions", "Working", "Wall", "Checker"],
    [
        ["anthropic/claude-opus-5-5", "1 proved", "none", "1.3s", "1.4s", "0.3s"],
        ["模型模型", "2 gave_up, 1 disproved", "3 statement_mismatch", "72h 3m", "80h", ""],
    ],
    (3, 4, 5),
)


@pytest.mark.parametrize("rows", [OUTCOMES.rows[:1], OUTCOMES.rows])
def test_a_table_loses_no_word_at_any_width(monkeypatch, capsys, rows):
    words = Counter(word for row in rows for cell in row for word in cell.split())
    for width in range(40, 130):
        out = Console(width=width, color_system=None)
        monkeypatch.setattr(terminal, "console", lambda stderr, out=out: out)
        terminal.draw([Table(OUTCOMES.header, rows, OUTCOMES.numeric)])
        shown = capsys.readouterr().out
        assert words <= Counter(shown.split()), shown
        assert "Checker" in shown, shown


def test_the_status_shows_a_fault_of_the_harness_once(small, serve, monkeypatch):
    numbers = iter(range(100))

    def crash(*_):
        raise RuntimeError(f"Descriptor {next(numbers)} is gone.")

    monkeypatch.setattr(small_track.TRACK, "episode", crash)
    small.run(serve(lambda _: Turn()), attempts=8)
    shown = small.erdos("status", "test").stdout
    assert shown.count("Traceback") == 1
    assert re.search(r"\d+ paused: The harness failed\.", shown)
