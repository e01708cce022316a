"""`erdos verify`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from harness.cli.exit_status import status_of_checks
from harness.cli.helping import Section
from harness.cli.options import CertifyWith, Json, SandboxName, parsed, print_json, printable
from harness.inputs.quantities import parse_duration, parse_size, show_count


def verify(
    source: Annotated[
        str,
        typer.Argument(
            metavar="DIR|URL@COMMIT",
            help="Verify the claims of this repository. Add :FOLDER to an address for only a part of it.",
        ),
    ],
    config: Annotated[
        str | None,
        typer.Option(
            metavar="PATH",
            help="Verify only this Comparator configuration of the repository, or those in this folder. The default "
            "is all of them.",
            rich_help_panel=Section.CHECK,
        ),
    ] = None,
    problem: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="Judge the repository against this statement of your own: a .lean file, a shipped problem's id or "
            "SET:ID.",
            rich_help_panel=Section.CHECK,
        ),
    ] = None,
    theorem: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Make this theorem of your problem the one to settle. The default is the only one that is left as "
            "sorry.",
            rich_help_panel=Section.CHECK,
        ),
    ] = None,
    answer: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Judge the repository's theorem of this full name as a proof or disproof of your problem.",
            rich_help_panel=Section.CHECK,
        ),
    ] = None,
    module: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Take the answer from this module. The default is the one whose text declares it.",
            rich_help_panel=Section.CHECK,
        ),
    ] = None,
    expect: Annotated[
        Literal["proved", "disproved"] | None,
        typer.Option(
            metavar="proved|disproved",
            help="Exit with status 1 if a claim is settled the other way.",
            rich_help_panel=Section.CHECK,
        ),
    ] = None,
    screen: Annotated[
        bool,
        typer.Option(
            help="Look through each statement for common slips, such as hypotheses that contradict each other.",
            rich_help_panel=Section.CHECK,
        ),
    ] = True,
    yes: Annotated[
        bool,
        typer.Option(
            "--yes",
            "-y",
            help="Fetch the dependencies that the repository names, without asking.",
            rich_help_panel=Section.LEAN,
        ),
    ] = False,
    certify_with: CertifyWith = None,
    permit_axiom: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Let the proof use this axiom of the statement, besides propext, Quot.sound and Classical.choice. "
            "A configuration cannot permit one by itself. Repeat it for several.",
            rich_help_panel=Section.LEAN,
        ),
    ] = None,
    timeout: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="Allow this long for each claim's proof, and as long for its statement. The default is 1h, and 20m "
            "more for each MB of source and 10s more for each module.",
            rich_help_panel=Section.LIMITS,
        ),
    ] = None,
    max_memory: Annotated[
        str,
        typer.Option(
            metavar="SIZE",
            help="Allow this much memory for each step of a check.",
            rich_help_panel=Section.LIMITS,
        ),
    ] = "16GB",
    sandbox: SandboxName = "bubblewrap",
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Write each claim's receipt into this folder as NAME.json, and a page about it as NAME.html.",
            rich_help_panel=Section.OUTPUT,
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Verify the proofs that a repository claims, and show what they prove.

    Exit status: 0 all proved or disproved, 1 rejected or not as expected, 2 bad input, 3 undecided or awaiting review.

    Example: erdos verify claim --problem Problem.lean --answer main_theorem
    """
    import asyncio
    from collections import Counter

    from harness.cli.asking import consent_to_fetch
    from harness.cli.check_progress import showing
    from harness.cli.showing_claims import describe_verified
    from harness.lean.checker import CheckLimits
    from harness.lean.checker.progress import CheckProgress, reporting_to
    from harness.lean.repositories.verified import Verified
    from harness.services.checking.receipt_files import require_only_receipts, write_receipt
    from harness.services.checking.verifying import VerifyRequest
    from harness.services.checking.verifying import verify as verify_claims

    request = VerifyRequest(
        source=source,
        config=config,
        problem=problem,
        theorem=theorem,
        answer=answer,
        module=module,
        axioms=permit_axiom or (),
        screen=screen,
        sandbox=sandbox,
        limits=CheckLimits.given(
            seconds=parsed("--timeout", timeout, parse_duration),
            memory=parsed("--max-memory", max_memory, parse_size),
        ),
        certify_with=tuple(certify_with or ()),
    )
    if out:
        require_only_receipts(out)

    def report(verified: Verified) -> None:
        if out:
            write_receipt(out, verified)
        if not as_json:
            print(printable(describe_verified(verified)), end="\n\n", flush=True)

    progress = CheckProgress()
    consent = consent_to_fetch(yes, takes_a_project=False)
    with reporting_to(progress):
        results = asyncio.run(showing(progress, verify_claims(request, consent, report)))
    verdicts = Counter(each.receipt.verdict for each in results)
    if as_json:
        print_json([each.to_json() for each in results])
    elif len(results) > 1:
        counts = ", ".join(f"{count:,} {verdict}" for verdict, count in verdicts.most_common())
        print(f"{show_count(len(results), 'claim')}: {counts}.")
    raise typer.Exit(status_of_checks(verdicts.keys(), expect))
