"""A model judge's labels: what it is shown, and how they reach the judged campaign's record."""

from dataclasses import dataclass, replace

from harness.errors import BadInput
from harness.files import canonical
from harness.interfaces.auxiliary import auxiliary_set, labels_of
from harness.ledger import Ledger
from harness.records.campaign_events import Judged
from harness.records.model import ModelSpec
from harness.records.problem import ProblemSet
from harness.report.figures.responses import Responses
from harness.services.grading.auxiliary import AuxiliaryRunner


@dataclass(frozen=True)
class JudgingResult:
    labelled: int = 0
    asked: int = 0
    exit_status: int = 0


def judge_campaign(runner: AuxiliaryRunner, name: str, judge: ModelSpec) -> JudgingResult:
    """Have a model label the responses that it has not labelled yet."""
    title = f"{name}-judge"
    work = _not_recorded(runner, name, title, judge) or _to_judge(runner.ledger, name, judge.name)
    if not work.problems:
        return JudgingResult()
    judging, status = runner.run(title, work, [judge])
    labelled = _record_labels(runner.ledger, name, judging, judge)
    return JudgingResult(labelled=labelled, asked=len(work.problems), exit_status=status)


def _not_recorded(
    runner: AuxiliaryRunner, name: str, title: str, judge: ModelSpec
) -> ProblemSet | None:
    """Return the work of a judging that was cut short, also if `erdos resume` has finished it since."""
    judged = runner.ledger.registration(name).bodies(Judged)
    recorded = {each.errand for each in judged if each.complete}
    earlier = runner.earlier_work(title, [judge])
    return next((work for judging, work in earlier.items() if judging not in recorded), None)


def _to_judge(ledger: Ledger, name: str, judge: str) -> ProblemSet:
    responses = Responses(ledger, name)
    registration = responses.registration
    track = responses.track
    if track.grading.judge_routine is None:
        raise BadInput(f"{name} is of the track {track.name}, which needs no judge.")
    earlier = [judged for judged in registration.bodies(Judged) if judged.by == judge]
    done = {attempt for judged in earlier for attempt in registration.json(judged.labels)}
    materials = {
        each.attempt.id: track.grading.material_for_a_judge(each.problem, each.texts)
        for each in responses.to_be_graded()
        if each.attempt.id not in done
    }
    return replace(
        auxiliary_set(track.grading.judge_routine, materials),
        name=f"{track.grading.judge_routine}-{len(earlier) + 1}",
    )


def _record_labels(ledger: Ledger, name: str, judging: str, judge: ModelSpec) -> int:
    """Record the judge's labels on the judged campaign, and return how many there are.

    The judge's cost stays its auxiliary campaign's own, and is only quoted here.
    """
    labels = labels_of(ledger, judging)
    spend = ledger.campaign(judging).spend
    judged = Judged(
        by=judge.name,
        errand=judging,
        complete=all(attempt.outcome for attempt in ledger.attempts(judging)),
        count=len(labels),
        cost_usd=spend.settled if judge.prices else None,
        unconfirmed_usd=spend.unconfirmed,
    )
    ledger.record(name, judged, {"labels": canonical(labels)})
    return len(labels)
