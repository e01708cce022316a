"""`erdos audit`."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli import options
from harness.units import parse_duration

_MOST_FAULTS = 200


def audit(
    name: Annotated[str, typer.Argument(metavar="NAME|BUNDLE.zip", help="A campaign, or a bundle exported from one.")],
    seal: Annotated[
        list[str] | None, typer.Option(metavar="HASH", help="A published seal or registration hash to hold it to.")
    ] = None,
    recheck: Annotated[
        bool, typer.Option("--recheck", help="Also certify every proof, or grade every answer, again.")
    ] = False,
    project: options.Project = None,
    sandbox: options.SandboxName = "bubblewrap",
    certify_with: options.CertifyWith = None,
    timeout: Annotated[str, typer.Option(metavar="SECONDS", help="For each proof.")] = "3600",
    results: options.Results = "results",
    as_json: options.Json = False,
) -> None:
    """Work a campaign's chain, costs, caps, denominator and score out again. Exits 1 on any fault.

    Example: erdos audit demo --recheck
    """
    import asyncio
    from contextlib import ExitStack

    from harness.cli.terminal import draw
    from harness.ledger import Ledger
    from harness.report import audit as auditing
    from harness.report.audit.recheck import recheck_solves
    from harness.report.blocks import Block, Heading, Note
    from harness.report.document import headline, provenance
    from harness.tracks import Setup

    seconds = options.parsed("--timeout", timeout, parse_duration) or 0
    with ExitStack() as stack:
        if name.lower().endswith(".zip") or "/" in name:
            ledger, result = None, auditing.audit(auditing.Bundle(Path(name)), seal or ())
        else:
            ledger = stack.enter_context(Ledger(results))
            result = auditing.audit(auditing.LedgerEvidence(ledger, name), seal or ())
        if recheck and not result.faults:
            setup = Setup(
                project=str(project) if project else None, sandbox=sandbox, certify_with=tuple(certify_with or ())
            )
            asyncio.run(recheck_solves(result, ledger, setup, seconds))
        found = result.to_json()
    if as_json:
        options.print_json(found)
    else:
        verdict = f"FAILED, with {len(result.faults):,} fault(s)" if result.faults else "passed"
        blocks: list[Block] = [Heading(f"Audit of {result.name}: {verdict} ({result.events:,} events)", 1)]
        blocks += [Note(fault, "warning") for fault in result.faults[:_MOST_FAULTS]] + [*map(Note, result.notes)]
        if report := found["report"]:
            blocks += [Heading(f"Worked out again: {'a score' if report['is_score'] else 'not a score'}")]
            blocks += [*headline(report), *provenance(report)]
        draw(blocks)
    raise typer.Exit(1 if result.faults else 0)
