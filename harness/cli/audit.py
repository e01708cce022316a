"""`erdos audit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli import options
from harness.cli.helping import Section
from harness.errors import BadInput
from harness.inputs.quantities import parse_duration

if TYPE_CHECKING:
    from harness.records.report import AuditReport

_MOST_FAULTS = 200


def audit(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME|BUNDLE.zip|RECEIPT.json",
            help="Audit the campaign of this name, a bundle that `erdos export` wrote, or a receipt of "
            "`erdos verify`.",
        ),
    ],
    seal: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HASH",
            help="Check that the record matches this hash: a seal or a registration hash that was published earlier. "
            "Repeat it for several.",
            rich_help_panel=Section.CHECK,
        ),
    ] = None,
    stamp: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="Check that the record is bound to this time stamp, a .tsr file that was published earlier. Repeat "
            "it for several.",
            rich_help_panel=Section.CHECK,
        ),
    ] = None,
    root: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="Require time stamps that are signed under this root certificate, of an authority that you trust. "
            "Repeat it for several.",
            rich_help_panel=Section.CHECK,
        ),
    ] = None,
    recheck: Annotated[
        bool,
        typer.Option(
            help="Certify every accepted proof, or grade every answer, again. With --no-recheck, only the record is "
            "audited, and the solves are taken on trust.",
            rich_help_panel=Section.CHECK,
        ),
    ] = True,
    save: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Write the statement and the proof of each solve into this new folder.",
            rich_help_panel=Section.OUTPUT,
        ),
    ] = None,
    project: options.Project = None,
    yes: options.YesToFetch = False,
    sandbox: options.SandboxName = "bubblewrap",
    certify_with: options.CertifyWith = None,
    timeout: options.RecheckTimeout = None,
    results: options.Results = "results",
    as_json: options.Json = False,
) -> None:
    """Work a campaign's costs, caps and score out again from its record. Exits 1 on any fault.

    Example: erdos audit demo
    """
    import asyncio

    from harness.cli.asking import consent_to_fetch
    from harness.cli.terminal import draw
    from harness.records.setup import Setup
    from harness.report.render.blocks import Block, Heading, Note
    from harness.report.render.document import headline, provenance
    from harness.services.campaigns.auditing import audit_named
    from harness.services.campaigns.stamps import read_trust

    seconds = options.parsed("--timeout", timeout, parse_duration)
    setup = Setup(project=project, sandbox=sandbox, certify_with=tuple(certify_with or ()))
    if name.lower().endswith(".json") and Path(name).is_file():
        from harness.cli.audit_receipt import audit_a_receipt

        if seal or stamp or root or save or not recheck:
            raise BadInput(
                "A receipt is audited only by checking it again. It has no seal, no stamp, and no solves to save."
            )
        raise typer.Exit(audit_a_receipt(Path(name), setup, seconds, yes=yes, as_json=as_json))
    recheck_with = setup if recheck else None
    trust = read_trust(stamps=stamp or (), roots=root or ())
    consent = consent_to_fetch(yes)
    found = asyncio.run(
        audit_named(name, results, seal or (), recheck_with, seconds, save, consent, trust=trust)
    )
    if as_json:
        options.print_json(found)
    else:
        blocks: list[Block] = [
            Heading(
                f"Audit of {found['name']}: {_conclusion(found)} ({found['events']:,} events)", 1
            )
        ]
        blocks += [Note(fault, "warning") for fault in found["faults"][:_MOST_FAULTS]] + [
            *map(Note, found["notes"])
        ]
        report = found["report"]
        if report:
            blocks += [
                Heading(f"Worked out again: {'a score' if report['is_score'] else 'not a score'}")
            ]
            blocks += [*headline(report), *provenance(report)]
        draw(blocks)
    raise typer.Exit(0 if found["ok"] else 1)


def _conclusion(found: "AuditReport") -> str:
    """Only an audit that has checked every solve and every stamp says that it passed."""
    if not found["ok"]:
        return f"FAILED, with {len(found['faults']):,} fault(s)"
    if found["unchecked"]:
        return f"the record is whole, but {found['unchecked']:,} of its solves were NOT checked"
    if found["unverified_stamps"]:
        return "the record is whole, but its time stamps were NOT verified"
    return "passed"
