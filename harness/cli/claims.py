"""`erdos claims`."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli import exit_status, options
from harness.cli.helping import Section
from harness.inputs.quantities import parse_duration, show_count


def claims(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH...",
            help="Read the attempts from Inspect's logs, from folders of Epoch's published results, or from CSV or "
            "JSON Lines files with the columns problem, model, outcome and, if known, cost and hours. Name a relaunch "
            "after the run that it follows.",
        ),
    ],
    name: Annotated[
        str,
        typer.Option(
            help="Keep the attempts as a campaign of this name, which the ledger must not have yet.",
            rich_help_panel=Section.IMPORT,
        ),
    ],
    source: Annotated[
        str,
        typer.Option(
            help="Say who reported the attempts, and where.", rich_help_panel=Section.IMPORT
        ),
    ] = "",
    problems: Annotated[
        str | None,
        typer.Option(
            "--set",
            metavar="PROBLEMS",
            help="Count the attempts against this problem set, and check their proofs against its statements.",
            rich_help_panel=Section.IMPORT,
        ),
    ] = None,
    only: Annotated[
        str | None,
        typer.Option(
            metavar="SELECTION",
            help="Count the attempts against this selection of ids: frontiermath-erdos, or a .toml file that lists ids "
            "under `only`.",
            rich_help_panel=Section.IMPORT,
        ),
    ] = None,
    attempts: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="Take this many attempts to have been planned for each problem and model. The default is the run's "
            "number of epochs, or 1.",
            rich_help_panel=Section.IMPORT,
        ),
    ] = None,
    check: Annotated[
        bool,
        typer.Option(
            "--check/--no-check",
            help="Certify each claimed proof whose statement is in the set.",
            rich_help_panel=Section.LEAN,
        ),
    ] = True,
    project: options.Project = None,
    certify_with: options.CertifyWith = None,
    timeout: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="Allow this long for checking each proof, such as 2h. The default is 1h, and more for a long proof.",
            rich_help_panel=Section.LEAN,
        ),
    ] = None,
    yes: options.YesToFetch = False,
    sandbox: options.SandboxName = "bubblewrap",
    results: options.Results = "results",
    as_json: options.Json = False,
) -> None:
    """Import other people's runs, count them against their plan, and check their proofs.

    Names the attempts that errored, were relaunched or are missing. A solve that no kernel here has certified is
    labelled reported, not verified. Exits 1 if a claimed proof is rejected, and 3 if a check comes to no verdict.

    Example: erdos claims announcement.csv --name announcement
    """
    from harness.cli.asking import consent_to_fetch
    from harness.lean.checker import CheckLimits
    from harness.ledger import Ledger
    from harness.records.setup import Setup
    from harness.services.claims.importing import ClaimsRequest, import_claims
    from harness.services.claims.proofs import Standing

    request = ClaimsRequest(
        paths=paths,
        name=name,
        source=source,
        problems=problems,
        only=only,
        attempts=attempts,
        check=check,
        setup=Setup(project=project, sandbox=sandbox, certify_with=tuple(certify_with or ())),
        limits=CheckLimits.given(seconds=options.parsed("--timeout", timeout, parse_duration)),
    )
    with Ledger(results, create=True) as ledger:
        account = import_claims(ledger, request, consent_to_fetch(yes))
    count = len(account.denominator.slots)
    if as_json:
        options.print_json(account.to_json())
    elif account.plan:
        print(options.printable("\n".join(account.sentences())))
        print(f"Recorded {show_count(count, 'attempt')}. See: erdos report {name}")
    else:
        print(
            f"Recorded {show_count(count, 'attempt')} as reported, not verified. See: erdos report {name}"
        )
    if Standing.UNDECIDED in account.standings:
        raise typer.Exit(exit_status.UNDECIDED)
    if Standing.REJECTED in account.standings:
        raise typer.Exit(exit_status.FAILURE)
