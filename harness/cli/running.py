"""A campaign as it is run from a terminal: asking, signals and the closing report."""

import asyncio
import signal
import sys
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from harness.cli.asking import ask_to_leave_out, ask_to_spend, consent_to_fetch
from harness.cli.options import parsed, print_json, print_note, printable
from harness.cli.plan import describe
from harness.cli.progress import showing_progress
from harness.cli.terminal import draw
from harness.errors import UnusableProblems
from harness.inputs.quantities import parse_usd
from harness.interfaces.registries import track_named
from harness.ledger import Ledger
from harness.report.figures.summary import summarize
from harness.report.render.document import report_blocks
from harness.services.campaigns.operators import Operator, RunningCampaign
from harness.services.campaigns.proposals import Proposal
from harness.services.campaigns.requests import RunnerOptions
from harness.services.campaigns.results import DetachedRunner, RunResult
from harness.services.campaigns.running import Launcher
from harness.services.grading.auxiliary import AuxiliaryRunner

_MOST_ROWS = 25


@dataclass(frozen=True)
class TerminalOperator(Operator):
    """A person at a terminal."""

    as_json: bool = False
    yes: bool = True
    leave_out_broken: bool = False
    shows_report: bool = True

    def confirm_fetch(self, address: str) -> None:
        consent_to_fetch(self.yes)(address)

    def confirm_leaving_out(self, unusable: UnusableProblems) -> None:
        ask_to_leave_out(unusable, self.leave_out_broken)

    def confirm_start(self, proposal: Proposal) -> None:
        draw(list(describe(proposal)), stderr=True)
        ask_to_spend(proposal.worst_case, self.yes)

    def show_registration(self, registration_hash: str) -> None:
        print_note(f"Registered. Publish this hash before the results: {registration_hash}")

    def show_stamp(self, file: Path) -> None:
        print_note(printable(f"Stamped. Publish this file with the hash: {file}"))

    def show_warning(self, warning: str) -> None:
        print_note(printable(f"Warning: {warning}"))

    def following(self, campaign: RunningCampaign) -> AbstractAsyncContextManager[None]:
        _interrupt_on_signals(campaign)
        return showing_progress(campaign)

    def show_result(self, ledger: Ledger, result: RunResult) -> None:
        if result.detached:
            self._show_detached(result.name, result.detached)
            return
        if result.had_finished:
            print_note(f"{result.name} has finished; there is nothing to resume.")
        if self.shows_report and (self.as_json or not result.is_only_registered):
            show_report(ledger, result.name, as_json=self.as_json)
        for line in _what_next(result):
            print_note(printable(line))

    def _show_detached(self, name: str, runner: DetachedRunner) -> None:
        print_note(f"Running in the background as process {runner.pid}, logging to {runner.log}.")
        print_note(f"Watch it with `erdos status {name}`, and stop it with `erdos stop {name}`.")
        if self.as_json:
            print_json({"name": name, "pid": runner.pid, "log": str(runner.log)})


def auxiliary_runner(
    ledger: Ledger,
    results: str,
    *,
    yes: bool,
    max_usd: str,
    max_total_usd: str | None,
    base_url: str | None,
    price: str | None,
) -> AuxiliaryRunner:
    """Return a runner that asks before spending, and shows its progress on this terminal."""
    return AuxiliaryRunner(
        ledger=ledger,
        max_usd=parsed("--max-usd", max_usd, parse_usd) or Decimal(0),
        max_total_usd=parsed("--max-total-usd", max_total_usd, parse_usd),
        launcher=Launcher(results, RunnerOptions(), TerminalOperator(yes=yes, shows_report=False)),
        base_url=base_url,
        price=price,
    )


def show_report(ledger: Ledger, name: str, *, as_json: bool) -> None:
    report = summarize(ledger, name)
    if as_json:
        print_json(report)
        return
    print()
    draw(report_blocks(report, _MOST_ROWS))
    if any("ungraded" in model["outcomes"] for model in report["models"]):
        by_a_model = track_named(report["track"]).grading.judged_by == "model"
        if by_a_model:
            step = f"judge {name} --model MODEL"
        else:
            step = f"sheets export {name} --out sheet.csv"
        print(f"\nTo grade the responses: erdos {step}", file=sys.stderr)


def _interrupt_on_signals(campaign: RunningCampaign) -> None:
    def interrupt() -> None:
        campaign.interrupt()
        with suppress(OSError):
            print_note(
                "\nStopping. Calls in flight get 10 s to finish; Ctrl-C again cuts them off."
            )

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # Under nohup, stay deaf.
        numbers.append(signal.SIGHUP)
    for number in numbers:
        asyncio.get_running_loop().add_signal_handler(number, interrupt)


def _what_next(result: RunResult) -> Iterator[str]:
    first = next(iter(result.faults), None)
    if result.halt is not None:
        yield f"\nPaused: {result.halt}"
    elif first:
        yield f"\nPaused: {len(result.faults)} of the attempts met faults. {first}: {result.faults[first]}"
    elif result.cap_reached:
        left = "1 attempt stays" if result.unended == 1 else f"{result.unended:,} attempts stay"
        yield f"\n{result.cap_reached} {left} planned. Raise it with `--max-total-usd X`."
    elif result.unended:
        yield f"\n{result.unended} of the attempts are stopped."
    elif result.is_only_registered:
        yield "No attempt has started."
    if result.unstamped:
        yield f"\n{result.unstamped}"
    if result.how_to_resume:
        yield result.how_to_resume
    if first:
        yield f"To give an attempt up for good, so that it counts as unsolved: erdos stop {first} --end"
