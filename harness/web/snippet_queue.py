"""Checking the snippets of many requests in turn. Nothing of them is kept."""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass

from harness.cores import cores
from harness.errors import ErdosError
from harness.lean.checker import Reason, Receipt
from harness.lean.checker.snippets import check_snippet
from harness.web.queue import SubmissionQueue
from harness.web.refusals import MAX_ROWS, Refusal

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checked:
    receipt: Receipt
    seconds: float
    """How long the check took, without the wait for its turn."""
    has_timed_out: bool


class SnippetQueue:
    def __init__(self, submissions: SubmissionQueue) -> None:
        self._submissions = submissions
        self._requests = 0
        self._turns = asyncio.Semaphore(cores())
        """All requests share these, so that they cannot crowd out the server's other checks."""

    async def check(self, texts: Sequence[str], seconds: float) -> list[Checked]:
        """Answer when all are done, in their order. The server's own time limit holds if it is below `seconds`."""
        quotas = self._submissions.quotas
        quotas.require_statements()
        if len(texts) > MAX_ROWS:
            raise Refusal(413, f"A request may have at most {MAX_ROWS} snippets.")
        if self._requests >= quotas.queue:
            raise Refusal(
                429,
                f"The server is busy: {quotas.queue} requests are waiting. Try again soon.",
                retry_after=10,
            )
        seconds = min(seconds, quotas.seconds)
        self._requests += 1
        try:
            return await asyncio.gather(*(self._check_one(text, seconds) for text in texts))
        finally:
            self._requests -= 1

    async def _check_one(self, text: str, limit: float) -> Checked:
        async with self._turns:
            started = time.monotonic()
            try:
                receipt = await check_snippet(self._submissions.checker, text, seconds=limit)
            except ErdosError:
                _log.exception("Could not check a snippet")
                message = "The checker failed. The server's log says more."
                receipt = Receipt(reason=Reason.CHECKER_FAULT, message=message)
            seconds = time.monotonic() - started
        # A statement that takes too long to compile is a fault to the checker.
        is_too_slow = receipt.reason is Reason.CHECKER_FAULT and seconds >= limit
        return Checked(
            receipt,
            seconds=round(seconds, 3),
            has_timed_out=receipt.reason is Reason.TIME_LIMIT or is_too_slow,
        )
