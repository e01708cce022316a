"""What an audit has found."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from harness.errors import BadInput
from harness.records.problem import Problem
from harness.records.report import AuditReport, Findings, RecheckCounts
from harness.records.rows import Campaign
from harness.report.figures.corrected import count_recorded_solves
from harness.report.figures.summary import summary_of


@dataclass
class Audit:
    name: str
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    events: int = 0
    campaign: Campaign | None = None
    """The campaign as it was worked out again from the events."""
    proofs: dict[str, tuple[Problem, bytes]] = field(default_factory=dict)
    """Each solve's problem and files, for checking again."""
    rechecked: RecheckCounts | None = None
    unverified_stamps: int = 0

    def fault(self, where: str, text: str) -> None:
        self.faults.append(f"{where}: {text}.")

    @contextmanager
    def about(self, where: str) -> Iterator[None]:
        """Report an error in the block as a fault of `where`, since a forged record can have any shape."""
        try:
            yield
        except (
            LookupError,
            ValueError,
            TypeError,
            AttributeError,
            ArithmeticError,
            RecursionError,
            BadInput,
        ) as error:
            self.fault(
                where, f"its record cannot be read ({type(error).__name__}: {str(error)[:200]})"
            )

    def findings(self) -> Findings:
        return Findings(
            name=self.name,
            ok=not self.faults,
            faults=self.faults,
            notes=self.notes,
            events=self.events,
        )

    def to_json(self) -> AuditReport:
        report = summary_of(self.campaign) if self.campaign and not self.faults else None
        return {
            **self.findings(),
            "rechecked": self.rechecked,
            "unchecked": self._unchecked(),
            "unverified_stamps": self.unverified_stamps,
            "report": report,
        }

    def _unchecked(self) -> int:
        if self.rechecked:
            return max(0, self.rechecked["claimed"] - self.rechecked["checked"])
        if self.campaign is None:
            return 0
        if self.faults:  # A forged correction may not even be readable.
            return sum(row.solved for row in self.campaign.all_rows)
        return count_recorded_solves(self.campaign)
