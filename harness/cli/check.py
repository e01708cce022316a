"""`erdos check`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from harness.cli.exit_status import status_of_checks
from harness.cli.helping import Section
from harness.cli.options import (
    CertifyWith,
    Header,
    Json,
    Project,
    SandboxName,
    YesToFetch,
    parsed,
    print_json,
    printable,
    was_typed,
)
from harness.errors import BadInput
from harness.inputs.quantities import parse_duration, parse_size


def check(
    context: typer.Context,
    problem: Annotated[
        str | None,
        typer.Argument(
            metavar="PROBLEM",
            help="This is the problem to settle: a .lean file, a shipped problem's id or SET:ID. Leave it out with "
            "--batch or --comparator.",
        ),
    ] = None,
    solution: Annotated[
        Path | None,
        typer.Argument(
            metavar="SOLUTION",
            help="Judge this submission: a .lean file, a folder that holds Solution.lean, or a folder of several "
            "submissions.",
        ),
    ] = None,
    theorem: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Make this theorem of the problem the one to settle. The default is the only one that is left as "
            "sorry.",
            rich_help_panel=Section.CHECK,
        ),
    ] = None,
    answer: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Judge the submission's theorem of this name, if its proof or disproof does not have the expected "
            "name.",
            rich_help_panel=Section.CHECK,
        ),
    ] = None,
    project: Project = None,
    yes: YesToFetch = False,
    certify: Annotated[
        bool,
        typer.Option(
            "--certify/--quick",
            help="Have the kernel check everything that the proof rests on, from an empty environment. With --quick, "
            "the compiled library is trusted, and no external kernel is asked.",
            rich_help_panel=Section.LEAN,
        ),
    ] = True,
    expect: Annotated[
        Literal["proved", "disproved"] | None,
        typer.Option(
            metavar="proved|disproved",
            help="Exit with status 1 if the problem is settled the other way.",
            rich_help_panel=Section.CHECK,
        ),
    ] = None,
    certify_with: CertifyWith = None,
    comparator: Annotated[
        Path | None,
        typer.Option(
            metavar="CONFIG.json",
            help="Check and certify the Comparator project that this file describes, in place of PROBLEM and SOLUTION.",
            rich_help_panel=Section.CHECK,
        ),
    ] = None,
    batch: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.jsonl",
            help="Check every row of this JSON Lines file, in place of PROBLEM and SOLUTION. Each row has its own "
            "statement and proof.",
            rich_help_panel=Section.CHECK,
        ),
    ] = None,
    header: Header = None,
    expose: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MODULE",
            help="With --batch, let every proof also import this module of --project, and all under it. Otherwise a "
            "proof sees only the project's dependencies and what its statement imports. Repeat it for several.",
            rich_help_panel=Section.LEAN,
        ),
    ] = None,
    ray: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="With --batch, check the rows on the Ray cluster at this address.",
            rich_help_panel=Section.CLUSTER,
        ),
    ] = None,
    permit_axiom: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Let the proof use this axiom of the problem or its library, besides propext, Quot.sound and "
            "Classical.choice. Repeat it for several.",
            rich_help_panel=Section.LEAN,
        ),
    ] = None,
    write_comparator: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Also write the submission into this folder as a project that Comparator can check.",
            rich_help_panel=Section.OUTPUT,
        ),
    ] = None,
    show: Annotated[
        bool | None,
        typer.Option(
            "--show/--no-show",
            help="Also show the statement as the kernel has it, the definitions that it rests on, and what the screen "
            "finds. The default is to do so if it imports modules that are not from the standard libraries.",
            rich_help_panel=Section.OUTPUT,
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Write the verdict and all that --show gives into this new folder, as a page for each submission.",
            rich_help_panel=Section.OUTPUT,
        ),
    ] = None,
    timeout: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="Allow this long for each submission. A check that reaches this or any other limit is undecided. "
            "The default is 1h for a row of a batch. Otherwise it is 1h, and 20m more for each MB of source and 10s "
            "more for each helper module.",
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
    max_source: Annotated[
        str,
        typer.Option(
            metavar="SIZE",
            help="Allow a submission's source files to be this large in all. There may be 250,000 files, or more in "
            "proportion if this is raised.",
            rich_help_panel=Section.LIMITS,
        ),
    ] = "4GB",
    max_export: Annotated[
        str | None,
        typer.Option(
            metavar="SIZE",
            help="Allow the proof term to be this large when it is exported as text. The default is 4GB, and 256MB "
            "more for each MB of source.",
            rich_help_panel=Section.LIMITS,
        ),
    ] = None,
    sandbox: SandboxName = "bubblewrap",
    as_json: Json = False,
) -> None:
    """Judge a proof or disproof.

    Exit status: 0 proved or disproved, 1 rejected or not as expected, 2 bad input, 3 undecided or awaiting review.

    Example: erdos check Problem.lean Solution.lean
    """
    import asyncio

    from harness.cli.asking import consent_to_fetch
    from harness.cli.check_progress import showing
    from harness.cli.showing_claims import describe, describe_meaning
    from harness.files import new_folder
    from harness.lean.checker import CheckLimits
    from harness.lean.checker.progress import CheckProgress
    from harness.services.checking.projects import choose_project
    from harness.services.checking.receipt_files import write_page
    from harness.services.checking.submissions import (
        CheckOptions,
        Judged,
        check_comparator,
        check_submissions,
        project_named_for,
    )

    limits = CheckLimits.given(
        seconds=parsed("--timeout", timeout, parse_duration),
        memory=parsed("--max-memory", max_memory, parse_size),
        source=parsed("--max-source", max_source, parse_size),
        export=parsed("--max-export", max_export, parse_size),
    )
    if not certify and (comparator or was_typed(context, "certify_with")):
        raise BadInput(
            "--quick does not certify, so it cannot be given with --certify-with or --comparator."
        )
    named = project_named_for(problem) if problem and not project else None
    project = choose_project(project, named, consent_to_fetch(yes))
    options = CheckOptions(
        project,
        sandbox,
        limits,
        certify,
        tuple(certify_with or ()),
        write_comparator,
        answer,
        expose or (),
        show=True if out else show,
    )
    if batch and (show or out):
        raise BadInput("--show and --out are not for --batch.")
    if out:
        new_folder(out)
    if answer and (batch or comparator):
        raise BadInput("--answer is for a problem and a solution.")
    if batch:
        if problem or theorem or permit_axiom or comparator or write_comparator:
            raise BadInput(
                "With --batch, each row gives its own statement, proof, theorem and axioms."
            )
        from harness.cli.check_bulk import check_in_bulk

        raise typer.Exit(
            asyncio.run(
                check_in_bulk(batch, options, ray, as_json=as_json, header=header, expected=expect)
            )
        )
    if ray or header or expose:
        raise BadInput("--ray, --header and --expose are for --batch.")
    progress = CheckProgress()
    if comparator:
        if problem or theorem or permit_axiom:
            raise BadInput(
                "With --comparator, the configuration names the problem, the theorems and the axioms."
            )
        receipt = asyncio.run(showing(progress, check_comparator(comparator, options, progress)))
        judged = [Judged(None, receipt)]
    elif problem and solution:
        checks = check_submissions(
            problem, theorem, permit_axiom or (), solution, options, progress
        )
        judged = asyncio.run(showing(progress, checks))
    else:
        raise BadInput(
            "Give a problem and a solution, --batch FILE.jsonl or --comparator CONFIG.json. See erdos check --help. "
            "For a whole repository, use `erdos verify`."
        )
    if out:
        for each in judged:
            name = each.name or "Solution"
            write_page(out / f"{name}.html", name, each.receipt)
    if not as_json:
        parts = [describe(each.receipt, each.name, each.file) for each in judged]
        meaning = judged[0].receipt.meaning
        print(printable("\n\n".join([*parts, describe_meaning(meaning)] if meaning else parts)))
    elif judged[0].name is None:
        print_json(judged[0].receipt.to_json())
    else:
        print_json([{"submission": each.name, **each.receipt.to_json()} for each in judged])
    raise typer.Exit(status_of_checks({each.receipt.verdict for each in judged}, expect))
