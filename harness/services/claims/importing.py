"""`erdos claims`, from other people's files to a campaign on the ledger. Such a campaign is never a score."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

import harness
from harness.errors import BadInput
from harness.files import canonical, digest
from harness.inputs.quantities import show_count
from harness.lean.checker import CheckLimits
from harness.ledger import Ledger
from harness.ledger.store import name_taken, validate_name
from harness.problems.sets import load_set, read_selection
from harness.records.campaign_events import Noted
from harness.records.problem import LEAN, ProblemSet
from harness.records.secrecy import is_hidden
from harness.records.setup import Setup
from harness.services.checking.projects import Consent, choose_project
from harness.services.claims import epoch
from harness.services.claims.account import Account
from harness.services.claims.denominator import Plan, as_listed, distinct_attempts, set_against
from harness.services.claims.inspect_logs import is_a_log, read_log
from harness.services.claims.proofs import Finding, Standing, check_proofs
from harness.services.claims.runs import ReportedAttempt, Run
from harness.services.claims.tables import read_table

_EPOCHS_SELECTION = "frontiermath-erdos"


@dataclass(frozen=True, kw_only=True)
class ClaimsRequest:
    paths: Sequence[Path]
    name: str
    source: str = ""
    problems: str | None = None
    """The set that has the referee's statements. It is also the plan, unless `only` is given."""
    only: str | None = None
    """The selection of ids that was planned."""
    attempts: int | None = None
    """How many attempts were planned for each problem and model."""
    check: bool = True
    setup: Setup = field(default_factory=Setup)
    limits: CheckLimits = field(default_factory=CheckLimits.given)


def import_claims(ledger: Ledger, request: ClaimsRequest, consent: Consent) -> Account:
    """Record all of the attempts or none."""
    validate_name(request.name)
    if ledger.has_campaign(request.name):
        raise name_taken(request.name)
    runs = _in_order([run for path in request.paths for run in _runs_at(path)])
    _require_one_meaning_for_each_id(runs)
    problems = load_set(request.problems) if request.problems else None
    plan = _plan(request, problems, runs)
    denominator = set_against(plan, runs) if plan else as_listed(runs)
    if plan and denominator.unplanned and not any(slot.launches for slot in denominator.slots):
        raise BadInput(
            f"None of the attempts is at a planned problem. Their ids are like {denominator.unplanned[0].problem}, "
            f"and the plan's are like {plan.problems[0]}."
        )
    solves = [attempt for attempt in distinct_attempts(runs) if attempt.claims_a_solve]
    account = Account(runs, plan, denominator, _findings(solves, problems, request, consent))
    _record(ledger, request, account)
    return account


def _runs_at(path: Path) -> Iterator[Run]:
    if not path.exists():
        raise BadInput(f"There is no file or folder {path}.")
    if not path.is_dir():
        yield read_log(path) if is_a_log(path) else read_table(path)
        return
    folders = epoch.run_folders(path)
    logs = [file for file in sorted(path.iterdir()) if is_a_log(file)]
    if not folders and not logs:
        raise BadInput(
            f"{path} holds no log of Inspect's, and no run as Epoch publishes them, with an info.json for each attempt."
        )
    yield from map(epoch.read_run, folders)
    yield from map(read_log, logs)


def _in_order(runs: list[Run]) -> list[Run]:
    """Return the runs as they were launched. If one has no date, the order in which they were named stands."""
    if all(run.started for run in runs):
        return sorted(runs, key=lambda run: run.started)
    return runs


def _require_one_meaning_for_each_id(runs: list[Run]) -> None:
    """Two tasks may number their samples alike, and one must not pass for a relaunch of the other."""
    tasks: dict[str, str] = {}
    for run in runs:
        for attempt in run.attempts if run.task else ():
            if tasks.setdefault(attempt.problem, run.task) != run.task:
                raise BadInput(
                    f"The tasks {tasks[attempt.problem]} and {run.task} both have a sample {attempt.problem}. "
                    "Import each task's logs under a name of its own."
                )


def _plan(request: ClaimsRequest, problems: ProblemSet | None, runs: list[Run]) -> Plan | None:
    attempted = [attempt.problem for run in runs for attempt in run.attempts]
    if request.only:
        name, ids = read_selection(request.only)
        basis = f"the selection {name}"
    elif problems:
        ids = [each.id for each in problems.problems if not (each.retired or is_hidden(each))]
        basis = f"the set {problems.name}"
    elif all(run.planned for run in runs):
        ids = [problem for run in runs for problem in run.planned or ()]
        basis = "those that the logs list"
    elif all(run.is_a_table for run in runs) and not request.attempts:
        return None
    elif set(attempted) <= set(read_selection(_EPOCHS_SELECTION)[1]):
        name, ids = read_selection(_EPOCHS_SELECTION)
        basis = f"the selection {name}, which has every problem that was attempted"
    else:
        ids = attempted
        basis = "those that were attempted. Give --set or --only to find any that are missing"
    ids = list(dict.fromkeys(ids))
    if not ids:
        raise BadInput("The plan has no problems.")
    repetitions = request.attempts or max(run.repetitions for run in runs)
    each = "one attempt" if repetitions == 1 else f"{repetitions} attempts"
    return Plan(
        ids,
        repetitions,
        f"The plan is {each} at each of {show_count(len(ids), 'problem')}: {basis}.",
    )


def _findings(
    solves: list[ReportedAttempt],
    problems: ProblemSet | None,
    request: ClaimsRequest,
    consent: Consent,
) -> dict[ReportedAttempt, Finding]:
    statements = {}
    if problems and problems.track == LEAN:
        statements = {problem.id: problem for problem in problems.problems}

    def obstacle(solve: ReportedAttempt) -> str | None:
        if solve.proof is None:
            return "its proof is not in these files"
        if solve.problem not in statements:
            return "it needs a --set that has its statement in Lean"
        return None if request.check else "--no-check was given"

    findings = {solve: Finding(Standing.REPORTED, obstacle(solve) or "") for solve in solves}
    to_check = [solve for solve in solves if not obstacle(solve)]
    if not problems or not to_check:
        return findings
    project = choose_project(request.setup.project, problems.project, consent)
    setup = request.setup.model_copy(update={"project": project})
    return findings | asyncio.run(check_proofs(to_check, statements, setup, request.limits))


def _record(ledger: Ledger, request: ClaimsRequest, account: Account) -> None:
    claims = account.claims()
    problems = list(dict.fromkeys(claim["problem"] for claim in claims))
    members = {"track": LEAN, "problems": {each: digest({"id": each}) for each in problems}}
    settings = {
        "harness": harness.__version__,
        "reported": request.source or ", ".join(path.resolve().name for path in request.paths),
        "set": {"name": request.name, **members},
        "models": [{"name": model, "model": model} for model in account.models],
        "budget": None,
        "fingerprint": {},
    }
    blobs = {
        "settings": settings,
        "problems": [{"id": each} for each in problems],
        "claims": claims,
    }
    ledger.register(
        request.name,
        [],
        set_hash=digest(members),
        attempt_cap=Decimal(0),
        cap=None,
        blobs={name: canonical(value) for name, value in blobs.items()},
    )
    if account.plan:  # Reports show a campaign's notes.
        note = Noted(reason=" ".join(account.sentences()), by="erdos claims", attempt=None)
        ledger.record(request.name, note)
    ledger.seal(request.name)
