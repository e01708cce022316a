"""The audit of hash chains: their links, the blobs that they name, and the hashes that were published."""

from collections.abc import Sequence

from harness.audit.evidence import Evidence
from harness.audit.result import Audit
from harness.records.events import Body, Event
from harness.records.stamps import Stamped

NOTHING_PUBLISHED = (
    "Without --seal or --stamp, this cannot show that the whole record was not written again."
)


class ChainAudit:
    def __init__(self, evidence: Evidence, result: Audit) -> None:
        self.evidence = evidence
        self.result = result
        self._intact_blobs: set[str] = set()

    def check_links(self, chain: str, events: list[Event[Body]], previous: str) -> None:
        self.result.events += len(events)
        for position, event in enumerate(events):
            if (event.chain, event.seq) != (chain, position):
                return self.result.fault(chain, f"event {position} is missing or out of order")
            if event.hash != event.hash_after(previous):
                return self.result.fault(chain, f"event {position} does not match its hash")
            previous = event.hash
        return None

    def check_blobs(self, events: list[Event[Body]], hidden: set[str]) -> None:
        for event in events:
            for name, key in event.blobs.items():
                if key in self._intact_blobs:
                    continue
                is_intact = self.evidence.is_intact(key)
                if is_intact:
                    self._intact_blobs.add(key)
                elif is_intact is False or self.evidence.must_hold(event, name, hidden):
                    self.result.fault(
                        event.chain, f"the blob {name!r} of event {event.seq} is missing or changed"
                    )

    def check_published(
        self, name: str, events: list[Event[Body]], published: Sequence[str]
    ) -> None:
        if not published:
            self.result.notes.append(NOTHING_PUBLISHED)
        for wanted in dict.fromkeys(published):
            at = next((e.seq for e in events if e.hash == wanted.strip().lower()), None)
            if at is None:
                self.result.fault(name, f"its chain does not hold the published hash {wanted}")
                continue
            later = [event.kind for event in events[at + 1 :] if event.kind != Stamped.KIND]
            if at and later:
                self.result.notes.append(
                    f"Added since the published seal: {', '.join(later[:20])}."
                )
            else:
                self.result.notes.append(
                    f"It matches the published {'seal' if at else 'registration hash'}."
                )
