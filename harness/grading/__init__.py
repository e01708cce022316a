"""Judging answers that are written in words and formulas. docs/tracks.md states the rules."""

from harness.grading.grade import REVISION, Grade, Key, grade

__all__ = ["REVISION", "Grade", "Key", "grade"]
