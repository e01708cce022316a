"""A circuit breaker. It pauses a model, or halts the campaign, when a fault would strike later attempts too."""

from collections import Counter
from collections.abc import Collection, Sequence

from harness.interfaces.endings import Paused
from harness.ledger import AttemptRecord, Halt, Ledger
from harness.metering.calls import ModelUnavailable
from harness.records.outcomes import Cause
from harness.runner.news import News
from harness.runner.stops import Stops, halt_for_a_fault

_FAULTS_TO_PAUSE_A_MODEL = 5
"""So many faults in a row pause a model. One may be its problem's alone, which shows when another attempt ends."""


class Breaker:
    def __init__(
        self,
        ledger: Ledger,
        models: Collection[str],
        stops: Stops,
        news: News,
        *,
        counts_faults_in_a_row: bool,
    ) -> None:
        self._ledger = ledger
        self._models = set(models)
        self._stops = stops
        self._news = news
        self._counts_faults_in_a_row = counts_faults_in_a_row
        self._faults_in_a_row: Counter[str] = Counter()
        self._paused_models: dict[str, str] = {}
        """Why this runner starts no more attempts of these models, until the campaign is next resumed."""
        self._earlier_faults: dict[str, Cause] = {}
        stops.call_on_resume(self._reset)

    def note_earlier_faults(self, attempts: Sequence[AttemptRecord]) -> None:
        """Remember which attempts a fault had paused before this runner began."""
        self._earlier_faults = {
            each.id: each.facts.cause
            for each in attempts
            if each.length and each.facts.cause.is_fault
        }

    def note_pause(self, attempt: str, pause: Paused) -> None:
        if isinstance(pause, ModelUnavailable):
            self.pause_model(self._ledger.attempt(attempt).model, str(pause))
        elif pause.cause is Cause.HALT:
            self._stops.halt_everywhere(halt_for_a_fault(str(pause)))
        elif pause.cause.is_fault:
            self._count_fault(self._ledger.attempt(attempt), pause)

    def note_ending(self, attempt: AttemptRecord) -> None:
        self._faults_in_a_row[attempt.model] = 0

    def pause_model(self, model: str, why: str) -> None:
        """Start no more of this model's attempts. If no other model is left, halt the campaign."""
        self._stops.poll()  # A resume that came before this fault must not lift the pause.
        if model in self._paused_models:
            return
        self._paused_models[model] = why
        if self._paused_models.keys() == self._models:
            self._stops.halt_everywhere(self._halt_for_paused_models())
        else:
            self._news.announce_paused_model(model, why)

    def is_model_paused(self, model: str) -> bool:
        return model in self._paused_models

    def halt_if_a_model_is_paused(self) -> None:
        """Call this when no other work is left, so that the runner ends with the fault. Other runners go on."""
        if self._paused_models:
            self._stops.halt_here(self._halt_for_paused_models())

    def _count_fault(self, attempt: AttemptRecord, pause: Paused) -> None:
        is_outage = pause.cause is Cause.OUTAGE
        # Attempts that meet their old fault at each resume must not starve the others.
        is_known = not is_outage and self._earlier_faults.get(attempt.id) is pause.cause
        if self._counts_faults_in_a_row and not is_known:
            self._faults_in_a_row[attempt.model] += 1
        faults = self._faults_in_a_row[attempt.model]
        if faults >= _FAULTS_TO_PAUSE_A_MODEL:
            why = f"Faults paused {faults} attempts in a row. The last was {attempt.id}: {pause}"
            self.pause_model(attempt.model, why)
        elif is_outage and not self._ledger.has_reply(attempt.campaign, attempt=attempt.id):
            self.pause_model(attempt.model, f"{attempt.id}: {pause}")

    def _halt_for_paused_models(self) -> Halt:
        return halt_for_a_fault("\n".join(self._paused_models.values()))

    def _reset(self) -> None:
        self._paused_models.clear()
        self._faults_in_a_row.clear()
