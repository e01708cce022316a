"""`erdos doctor`."""

from typing import Annotated

import typer

from harness.cli import options
from harness.cli.helping import Section


def doctor(
    install: Annotated[
        bool,
        typer.Option(
            "--install",
            help="Install and build what is missing, such as Lean and the checker.",
            rich_help_panel=Section.LEAN,
        ),
    ] = False,
    project: options.Project = None,
    sandbox: options.SandboxName = "bubblewrap",
    toolbox: options.Toolbox = "default",
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="Try this model, named as for `erdos run`, with two tiny paid calls. The other checks are then "
            "skipped, unless you give --install or --project.",
            rich_help_panel=Section.MODELS,
        ),
    ] = None,
    base_url: options.BaseUrl = None,
    price: options.Price = None,
    yes: options.Yes = False,
    results: options.Results = "results",
    as_json: options.Json = False,
) -> None:
    """Say what is there, what is missing and how to mend it.

    With --project, also test the checker against that project. Exits 3 if something needed is missing.

    Example: erdos doctor --install
    """
    import asyncio

    from harness.services.checking.doctor import examine
    from harness.services.checking.projects import choose_project

    findings = []
    if install or project or not model:
        findings += asyncio.run(
            examine(install, choose_project(project), sandbox, toolbox, results)
        )
    if model:
        from harness.cli.asking import ask_to_spend
        from harness.services.campaigns.model_trial import try_model

        findings += asyncio.run(
            try_model(
                model, base_url, price, lambda usd: ask_to_spend(usd, yes, "on two trial calls")
            )
        )
    healthy = all(finding.state != "missing" for finding in findings)
    if as_json:
        options.print_json({"ok": healthy, "findings": [vars(finding) for finding in findings]})
    else:
        for finding in findings:
            detail = finding.detail.replace("\n", "\n" + " " * 23)
            print(options.printable(f"{finding.state:<9}{finding.part:<14}{detail}"))
    raise typer.Exit(0 if healthy else 3)
