"""Checking what is in an attempt's workspace, and keeping each verdict on the ledger."""

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.agent.attempt import Attempt
from harness.budget import Ending
from harness.checker import Challenge, Checker, Receipt, Verdict, read_submission
from harness.checker.receipt import NotAccepted
from harness.files import canonical, require_space
from harness.lean.source import Sources
from harness.ledger import Event, Outcome


@dataclass
class Submissions:
    attempt: Attempt
    checker: Checker
    challenge: Challenge
    folder: Path
    checked: list[Event] = field(init=False)

    def __post_init__(self) -> None:
        self.checked = self.attempt.ledger.events(self.attempt.id, ["checked"])

    def read(self) -> Sources | NotAccepted:
        try:
            return read_submission(self.folder, self.checker.limits)
        except NotAccepted as refusal:
            return refusal

    def earlier(self, sources: Sources | NotAccepted) -> Event | None:
        """The last check of these very files, if it rejected them."""
        wanted = sources.digest if isinstance(sources, Sources) else None
        found = next((event for event in reversed(self.checked) if wanted and event.data["submission"] == wanted), None)
        return found if found and found.data["verdict"] == Verdict.REJECTED else None

    async def judge(self, sources: Sources | NotAccepted, *, certify: bool) -> Receipt:
        def submission() -> Sources:
            if isinstance(sources, NotAccepted):
                raise sources
            return sources

        clocks = self.attempt.clocks
        async with clocks.queue_for(self.checker.slots):
            with clocks.checking():
                receipt = await self.checker.check(self.challenge, submission, certify=certify)
        if not receipt.verdict.accepted:
            require_space(self.folder)  # A full disk would look like the proof's fault.
        return receipt

    async def check(self, sources: Sources | NotAccepted, *, final: bool) -> Event:
        """Every check certifies, since only a certified solve counts. That costs nothing unless the proof is right."""
        receipt = await self.judge(sources, certify=True)
        data: dict[str, Any] = {
            "verdict": receipt.verdict,
            "reason": receipt.reason,
            "submission": receipt.hashes.get("submission"),
        }
        data |= {"final": final, "verified": bool(receipt.answers)}
        blobs = {"receipt": canonical(receipt.to_json())}
        blobs |= {"files": canonical(sources.files)} if isinstance(sources, Sources) else {}
        self.checked.append(self.attempt.journal.append("checked", data, blobs))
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
