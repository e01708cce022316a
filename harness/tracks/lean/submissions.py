"""Checking what is in an attempt's workspace, and keeping each verdict on the ledger."""

import asyncio
import json
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.agent.attempt import Attempt
from harness.agent.starter import Starter
from harness.budget import Ending
from harness.checker import Challenge, Reason, Receipt, Verdict, read_submission
from harness.checker.problem_checker import ProblemChecker
from harness.checker.receipt import NotAccepted
from harness.checker.submission import SOLUTION
from harness.errors import SetupFault
from harness.files import canonical, require_space
from harness.lean.source import Sources
from harness.ledger import Event, Outcome


@dataclass
class Submissions:
    attempt: Attempt
    checker: ProblemChecker
    challenge: Challenge
    folder: Path
    checked: list[Event] = field(init=False)

    def __post_init__(self) -> None:
        self.checked = self.attempt.ledger.events(self.attempt.id, ["checked"])

    def read(self) -> Sources | NotAccepted:
        try:
            return read_submission(self.folder, self.checker.whole.limits)
        except NotAccepted as refusal:
            return refusal

    def earlier(self, sources: Sources | NotAccepted) -> Event | None:
        """The last check of these very files, if it rejected them."""
        wanted = sources.digest if isinstance(sources, Sources) else None
        found = next((event for event in reversed(self.checked) if wanted and event.data["submission"] == wanted), None)
        return found if found and found.data["verdict"] == Verdict.REJECTED else None

    async def judge(self, sources: Sources | NotAccepted, *, certify: bool) -> Receipt:
        """A receipt that is about the submission. A fault of the machine raises `SetupFault` instead."""
        clocks = self.attempt.clocks
        freezes = clocks.freezes
        receipt = await self._judge_once(sources, certify)
        clocks.notice_a_freeze()
        if receipt.reason is Reason.CHECKER_FAULT:
            await self._require_a_working_checker(receipt)
        if receipt.reason is Reason.CHECKER_FAULT or (receipt.reason is Reason.TIME_LIMIT and clocks.freezes > freezes):
            receipt = await self._judge_once(sources, certify)
        return receipt

    async def _judge_once(self, sources: Sources | NotAccepted, certify: bool) -> Receipt:
        def submission() -> Sources:
            if isinstance(sources, NotAccepted):
                raise sources
            return sources

        receipt = await self.checker.check(self.challenge, submission, certify=certify, slot=self._timed_slot())
        if not receipt.verdict.accepted:
            require_space(self.folder)  # A full disk would look like the proof's fault.
        return receipt

    @asynccontextmanager
    async def _timed_slot(self) -> AsyncIterator[None]:
        async with self.attempt.clocks.queue_for(self.checker.whole.slots):
            with self.attempt.clocks.checking():
                yield

    async def _require_a_working_checker(self, failed: Receipt) -> None:
        """A submission can crash Lean. If the starting file does too, or a kernel cannot start, the fault is ours."""
        if not (failed.kernels and failed.kernels[-1].accepted is None):
            starter = Sources("Solution", {SOLUTION: Starter(self.challenge).text})
            if (await self._judge_once(starter, certify=False)).reason is not Reason.CHECKER_FAULT:
                return
        raise SetupFault(f"The checker does not work here. {failed.message}")

    async def check(self, sources: Sources | NotAccepted, *, final: bool) -> Event:
        """Every check certifies, since only a certified solve counts. That costs nothing unless the proof is right."""
        receipt = await self.judge(sources, certify=True)
        data: dict[str, Any] = {
            "verdict": receipt.verdict,
            "reason": receipt.reason,
            "submission": receipt.hashes.get("submission"),
        }
        data |= {"final": final, "verified": bool(receipt.answers)}
        journal = self.attempt.journal
        blobs = {"receipt": journal.pack(canonical(receipt.to_json()))}
        if isinstance(sources, Sources):
            blobs["files"] = await asyncio.to_thread(lambda: journal.pack(canonical(sources.files)))
        self.checked.append(journal.append("checked", data, blobs))
        return self.checked[-1]

    def receipt(self, event: Event) -> dict[str, Any]:
        receipt: dict[str, Any] = json.loads(self.attempt.ledger.blob(event.blobs["receipt"]))
        return receipt

    def settled(self) -> Ending | None:
        """The ending, if a check has already decided the attempt."""
        if (event := next((event for event in self.checked if event.data["verified"]), None)) is None:
            return None
        receipt = self.receipt(event)
        if not receipt["certified"]:
            return Ending(Outcome.UNCERTIFIED, f"Verified but not certified. {receipt['message']}"[:1000])
        kernels = [kernel for kernel in receipt["kernels"] if kernel["scope"] == "closure" and kernel["accepted"]]
        return Ending(Outcome(receipt["verdict"]), facts={"kernels": [[k["name"], k["version"]] for k in kernels]})

    def facts(self) -> dict[str, Any]:
        reasons = Counter(event.data["reason"] for event in self.checked if event.data["reason"])
        return {"submissions": len(self.checked), "reasons": dict(reasons)}
