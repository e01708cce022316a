"""The events on a campaign's own chain, and the one that opens an outside submission's."""

from typing import ClassVar, Literal

from harness.records.attempt_events import Bill
from harness.records.events import Blob, Body
from harness.records.money import Money
from harness.records.outcomes import Verdict
from harness.records.setup import Setup

Fingerprint = dict[str, str | int | None]
"""Hashes and versions of all that a campaign's results depend on."""


class Registered(Body):
    """The denominator and the settings are written down. This event's hash is the registration hash."""

    KIND = "registered"
    planned: int
    set_hash: str
    attempt_cap: Money
    cap: Money | None
    settings: Blob = ""
    plan: Blob = ""
    problems: Blob = ""
    hidden: Blob = ""
    private: Blob = ""
    members: Blob = ""
    """The set's real hashes, where the settings show blinded ones."""
    outline: Blob = ""
    """The topics and labels of hidden problems, in tracks whose figures need them."""
    hidden_dates: Blob = ""
    """The first of the models' training cutoffs by which each hidden problem had been solved in public, if any."""
    others: Blob = ""
    claims: Blob = ""
    start: Blob = ""
    """A person's files, with which every workspace begins. Each is given in Base64, by its path."""
    meanings: Blob = ""
    authority: Blob = ""
    """The address of the authority that must stamp the registration before any attempt starts."""


class Resumed(Body):
    KIND = "resumed"
    harness: str
    changed: Fingerprint
    """The parts of the fingerprint that are no longer as registered."""
    setup: Setup


class Halted(Body):
    """Every runner must stop."""

    KIND = "halted"
    message: str = ""
    is_fault: bool
    grace: float


class AttemptStopped(Body):
    """Runners must leave one attempt alone, until the campaign is next resumed."""

    KIND = "stopped"
    attempt: str
    grace: float


class EndRequested(Body):
    """Whoever has or next takes this attempt must end it, and check its files."""

    KIND = "end_requested"
    attempt: str
    grace: float


class Told(Body):
    """A person has a hint for an attempt."""

    KIND = "told"
    attempt: str
    text: Blob = ""
    file_name: str = ""
    file: Blob = ""


class CapChanged(Body):
    KIND = "cap_changed"
    cap: Money


class PricesRaised(Body):
    """The installed price list has become dearer. It applies to each attempt that is started after this."""

    KIND = "prices_raised"
    model: str
    for_helpers: bool
    """Whether these are the prices of the model on which that one's helpers run."""
    prices: Blob = ""


class LateUsage(Bill):
    """A runner that had lost its lease learned what an unconfirmed call cost."""

    KIND = "late_usage"
    OMITS_DEFAULTS: ClassVar[bool] = True
    attempt: str
    call: int
    request_id: str = ""


class Sealed(Body):
    """Every attempt's chain, as it stands, is bound into the campaign's."""

    KIND = "sealed"
    complete: bool
    heads: Blob = ""
    others: Blob = ""


class Correction(Body):
    """Something that changes a report after the fact. Nothing earlier is edited."""

    reason: str


class Repriced(Correction):
    KIND = "repriced"
    model: str
    prices: Blob = ""
    changes: Blob = ""


class Rechecked(Correction):
    KIND = "rechecked"
    attempt: str
    verdict: Verdict
    kernels: list[tuple[str, str]]
    needs_review: bool = False
    inconclusive: bool = False
    """Whether the check met a limit or a fault, and so found nothing. The earlier verdict then stands."""
    receipt: Blob = ""


class Reviewed(Correction):
    """A person has read the answer with which an attempt filled a hole."""

    KIND = "reviewed"
    attempt: str
    by: str
    ruling: Literal["accepted", "refused"]


class Regraded(Correction):
    """A later grader has marked the responses again."""

    KIND = "regraded"
    grader: int
    marks: Blob = ""
    """Each new mark that differs from the attempt's own."""


class ProblemCorrection(Correction):
    problem: str


class Retired(ProblemCorrection):
    KIND = "retired"


class SolvedInPublic(ProblemCorrection):
    """The problem was first solved in public on this day, or in this month or year."""

    KIND = "solved"
    day: str


class Amended(ProblemCorrection):
    """The problem has a new statement. Its attempts in the amendment `campaign` supersede the earlier ones."""

    KIND = "amended"
    campaign: str
    registration: str
    """The amendment's registration hash."""


class Amending(Body):
    """This campaign is an amendment: it holds the fresh attempts of the one that is named here."""

    KIND = "amending"
    campaign: str
    registration: str


class AmendmentBound(Body):
    """An amendment was sealed or corrected, and `head` was then the last hash of its chain."""

    KIND = "amendment_bound"
    campaign: str
    head: str


class Noted(Correction):
    KIND = "noted"
    by: str
    attempt: str | None


class Graded(Body):
    """A person's sheet of marks."""

    KIND = "graded"
    by: str
    adjudicates: bool
    count: int
    marks: Blob = ""
    private: Blob = ""
    """The comments, which may quote a solution."""


class Judged(Body):
    """A model judge's labels."""

    KIND = "judged"
    by: str
    errand: str
    """The name of the auxiliary campaign in which the judge ran."""
    complete: bool
    count: int
    cost_usd: Money | None
    unconfirmed_usd: Money
    labels: Blob = ""


class BatchPlanned(Body):
    """Reservations are put in a batch. This event's `seq` names the batch."""

    KIND = "batch_planned"
    model: str
    size: int
    calls: Blob = ""


class BatchStep(Body):
    batch: int


class BatchSending(BatchStep):
    """A runner is sending the batch, so it is open whether the provider has it."""

    KIND = "batch_sending"
    runner: str
    until: int


class BatchSent(BatchStep):
    KIND = "batch_sent"
    id: str


class BatchUnsent(BatchStep):
    """The provider certainly does not have the batch."""

    KIND = "batch_unsent"
    why: str = ""


class Submitted(Body):
    """A proof came in from outside. The blob `problem` holds the problem's public fields."""

    KIND = "submitted"
    problem: str
    files: Blob = ""
