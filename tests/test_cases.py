"""Each folder in cases/ is one way to be honest or to cheat, with the verdict and the reason that it must get."""

import tomllib
from dataclasses import replace
from functools import partial

import pytest
from helpers import CASES, running

from harness.lean.checker import CheckLimits, challenge_sources, read_submission
from harness.text_files import read_text


@pytest.mark.parametrize("folder", sorted(CASES.iterdir()), ids=lambda folder: folder.name)
def test_case(folder, checker, loop):
    expected = tomllib.loads((folder / "expected.toml").read_text())
    limits = CheckLimits(**{key: expected[key] for key in ("seconds", "memory", "export", "source") if key in expected})
    compiled = loop.run(checker.prepare(challenge_sources(read_text(folder / "Challenge.lean")), folder.name))
    challenge = compiled.targeting(None, folder.name, tuple(expected.get("axioms", ())))
    certify = expected.get("certify", False)

    receipt = loop.run(
        replace(checker, limits=limits).check(challenge, partial(read_submission, folder, limits), certify=certify)
    )

    assert (receipt.verdict, receipt.reason) == (expected["verdict"], expected.get("reason")), receipt.message
    assert receipt.certified == certify
    for words in expected.get("says", ()):
        assert words in receipt.message
    if folder.name == "process_left_behind":
        assert running("sleep\x00987654") == []
