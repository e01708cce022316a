"""What `run`, `demo` and `resume` share: asking, detaching, signals, live progress and the closing report."""

import asyncio
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import cache

import typer
from rich.live import Live
from rich.text import Text

from harness.budget import Cause
from harness.campaign import launch
from harness.campaign.cluster import Cluster
from harness.campaign.context import Concurrency, Context
from harness.campaign.local import run_locally
from harness.campaign.plan import Plan
from harness.cli.options import parsed, print_json, printable
from harness.cli.terminal import console, draw
from harness.errors import BadInput
from harness.files import cache_folder
from harness.ledger import AttemptRecord, Halt, Ledger
from harness.models.prices import STANDARD
from harness.report.blocks import Block, Heading, Note
from harness.report.document import budget_in_words, report_blocks
from harness.report.status import how_to_resume
from harness.report.summary import summarize
from harness.units import parse_duration, parse_size, show_duration, show_usd

_MOST_ROWS = 25
_PAUSED, _INTERRUPTED = 3, 130
_JOBS_ON_RAY = 10_000


@dataclass(frozen=True)
class Manner:
    """How a campaign is run from this terminal."""

    results: str
    limits: Concurrency = field(default_factory=Concurrency)
    as_json: bool = False
    yes: bool = True
    detach: bool = False
    cluster: Cluster | None = None

    def connect(self) -> None:
        if self.cluster:
            if self.as_json:
                sys.stdout = sys.stderr  # Ray prints its news of dead nodes there, from a thread of its own.
            self.cluster.connect()


def cluster_of(address: str | None, results: str, cores: float, memory: str) -> Cluster | None:
    return Cluster(address, results, cores, parsed("--attempt-memory", memory, parse_size) or 0) if address else None


def limits_of(jobs: int | None, calls: int, lean: int | None, lease: str, *, on_ray: bool) -> Concurrency:
    attempts = jobs or (_JOBS_ON_RAY if on_ray else Concurrency.attempts)
    return Concurrency(attempts, calls, lean or Concurrency.lean, parsed("--lease", lease, parse_duration) or 0)


def run_plan(plan: Plan, manner: Manner) -> None:
    async def main(ledger: Ledger) -> int:
        track, warnings = await launch.prepare(plan, ledger, manner.limits, calls_models=not manner.cluster)
        announce(plan, warnings, manner)
        if manner.detach:
            plan.register(ledger, track)
            return _detach(ledger, plan.name, manner)
        return await follow(launch.start(plan, track, ledger, manner.limits), manner)

    manner.connect()
    with Ledger(manner.results, create=True) as ledger:
        raise typer.Exit(asyncio.run(main(ledger)))


def resume_campaign(name: str, changes: launch.Changes, manner: Manner, *, joins: bool = False) -> None:
    """With `joins`, this is the runner that `--detach` started, and a stop that came since then stands."""

    async def main(ledger: Ledger) -> int:
        if launch.is_sealed_whole(ledger, name):
            print(f"{name} has finished; there is nothing to resume.", file=sys.stderr)
            show_report(ledger, name, manner)
            return 0
        if joins:
            return await follow(await launch.join(ledger, name, manner.limits, calls_models=not manner.cluster), manner)
        context = await launch.reopen(ledger, name, manner.limits, changes, calls_models=not manner.cluster)
        if manner.detach:
            await context.close()
            return _detach(ledger, name, manner)
        return await follow(context, manner)

    manner.connect()
    with Ledger(manner.results) as ledger:
        raise typer.Exit(asyncio.run(main(ledger)))


def announce(plan: Plan, warnings: list[str], manner: Manner) -> None:
    """Say what is about to run, and ask if it may cost anything."""
    if manner.cluster and any(model.is_batched for model in plan.models):
        raise BadInput("A batch runs at the provider, so it needs no cluster. Leave out --ray.")
    draw([*_describe(plan), *(Note(f"Warning, {warning}", "warning") for warning in warnings)], stderr=True)
    if plan.worst_case and not manner.yes:
        _ask(plan)


def _describe(plan: Plan) -> Iterator[Block]:
    problems = len(plan.problems.problems)
    yield Heading(f"Campaign {plan.name}")
    yield Note(f"  problems    {problems} from {plan.problems.name} (version {plan.whole_set.digest[:12]})")
    for model in plan.models:
        rates = model.prices.tiers.get(model.service_tier, model.prices.tiers[STANDARD])[0] if model.prices else None
        price = (
            f"{show_usd(rates.input)} in, {show_usd(rates.output)} out per million tokens" if rates else "not metered"
        )
        yield Note(f"  model       {model.name}: {'free' if model.api == 'baseline' else price}")
    yield Note(f"  budget      {budget_in_words(plan.budget.model_dump(mode='json'))}")
    yield Note(f"  attempts    {plan.size}")
    yield Note(f"  worst case  {show_usd(plan.worst_case)} in all")


def _ask(plan: Plan) -> None:
    print(f"Spend up to {show_usd(plan.worst_case)}? [y/N] ", end="", file=sys.stderr, flush=True)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # asyncio's would wait for the line.
    try:
        answer = sys.stdin.readline()
    finally:
        signal.signal(signal.SIGINT, previous)
    if answer.strip().lower() not in ("y", "yes"):
        raise BadInput("Not started, and nothing was spent. Pass --yes to start without being asked.")


def _detach(ledger: Ledger, name: str, manner: Manner) -> int:
    """The runner gets a session of its own, so that closing this terminal does not reach it."""
    log = (ledger.database.folder or cache_folder()) / f"{name}.log"
    flags = manner.limits.flags() | (manner.cluster.flags() if manner.cluster else {})
    limits = [f"--{flag}={value}" for flag, value in flags.items()]
    with log.open("ab") as file:
        runner = subprocess.Popen(
            [sys.executable, "-P", "-m", "harness", "resume", name, "--join", *limits],
            env={**os.environ, "ERDOS_RESULTS": manner.results},  # It may hold a password: not for `ps`.
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            start_new_session=True,
        )
    print(f"Running in the background as process {runner.pid}, logging to {log}.", file=sys.stderr)
    print(f"Watch it with `erdos status {name}`, and stop it with `erdos stop {name}`.", file=sys.stderr)
    if manner.as_json:
        print_json({"name": name, "pid": runner.pid, "log": str(log)})
    return 0


async def follow(context: Context, manner: Manner, *, with_report: bool = True) -> int:
    interruptions = 0

    def interrupt() -> None:
        nonlocal interruptions
        interruptions += 1
        context.stop_here(Halt("The runner was interrupted.", grace=10 if interruptions == 1 else 0))
        with suppress(OSError):
            print("\nStopping. Calls in flight get 10 s to finish; Ctrl-C again cuts them off.", file=sys.stderr)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:  # Under nohup, stay deaf.
            asyncio.get_running_loop().add_signal_handler(number, interrupt)
    progress = asyncio.create_task(_show_progress(context))
    await asyncio.sleep(0)  # The progress display must be listening before anything happens.
    try:
        result = await launch.carry_out(context, manner.cluster.run if manner.cluster else run_locally)
    finally:
        progress.cancel()
        await asyncio.gather(progress, return_exceptions=True)
    if with_report:
        show_report(context.ledger, context.name, manner)
    for line in _what_next(context.ledger, context.name, result):
        print(printable(line), file=sys.stderr)
    if result.is_fault:
        return _PAUSED
    if result.unended:
        return _INTERRUPTED if interruptions else _PAUSED
    return 0


def show_report(ledger: Ledger, name: str, manner: Manner) -> None:
    report = summarize(ledger, name)
    if manner.as_json:
        print_json(report)
        return
    print()
    draw(report_blocks(report, _MOST_ROWS))
    if any("ungraded" in model["outcomes"] for model in report["models"]):
        step = f"judge {name} --model MODEL" if report["track"] == "idm" else f"sheets export {name} --out sheet.csv"
        print(f"\nTo grade the responses: erdos {step}", file=sys.stderr)


def _what_next(ledger: Ledger, name: str, result: launch.Result) -> Iterator[str]:
    held = {attempt: pause for attempt, pause in result.paused.items() if pause.cause.is_fault}
    capped = next((pause for pause in result.paused.values() if pause.cause is Cause.CAMPAIGN_CAP), None)
    if result.halt:
        yield f"\nPaused: {result.halt.message}"
    elif held:
        first = next(iter(held))
        yield f"\nPaused: faults hold {len(held)} of the attempts. {first}: {held[first]}"
    elif capped:
        yield f"\n{capped} {result.unended} attempts stay planned. Raise it with `--max-total-usd X`."
    elif result.unended:
        yield f"\n{result.unended} of the attempts are stopped."
    if result.halt or result.unended:
        yield how_to_resume(ledger, name)
    if held:
        yield f"To give an attempt up for good, so that it counts as unsolved: erdos stop {next(iter(held))} --end"


async def _show_progress(context: Context) -> None:
    """A line for each attempt that ends and, on a terminal, a live view of those that are running."""
    out, ledger = console(stderr=True), context.ledger
    attempts = ledger.attempts(context.name)
    ended, total = sum(bool(attempt.outcome) for attempt in attempts), len(attempts)
    del attempts

    def count(attempt_id: str) -> None:
        nonlocal ended
        ended += 1
        say(f"[{ended}/{total}] {_line(ledger.attempt(attempt_id))}")

    @cache
    def say_once_that_it_waits(left: int) -> None:
        say(f"Another runner is working on {left} of the attempts. This one waits, and takes over if that one dies.")

    def say(line: str) -> None:
        with suppress(OSError):
            out.print(printable(line), soft_wrap=True)

    context.on_attempt_ended, context.on_waiting = count, say_once_that_it_waits
    with Live(console=out, auto_refresh=False, transient=True) if out.is_terminal else nullcontext() as live:
        while live:
            spend, running = ledger.campaign(context.name).spend, ledger.attempts(context.name, owned=True)
            head = f"{ended}/{total} ended, {len(running)} running, {show_usd(spend.settled + spend.unconfirmed)} spent"
            live.update(
                Text(printable("\n".join([head, *(f"  {_line(each)}" for each in running[:12])]))), refresh=True
            )
            await asyncio.sleep(1)


def _line(attempt: AttemptRecord) -> str:
    spent = attempt.spend.settled + attempt.spend.unconfirmed
    used = f"{show_usd(spent)}, {show_duration(attempt.working_seconds)}"
    return f"{attempt.id}  {attempt.problem}  {attempt.model}  {attempt.outcome or 'running'}  ({used})"
