"""`erdos doctor`."""

from typing import Annotated

import typer

from harness.cli import options


def doctor(
    install: Annotated[bool, typer.Option("--install", help="Install and build what is missing.")] = False,
    project: options.Project = None,
    sandbox: options.SandboxName = "bubblewrap",
    toolbox: options.Toolbox = "default",
    results: options.Results = "results",
    as_json: options.Json = False,
) -> None:
    """Say what is there, what is missing and how to mend it.

    With --project, also test the checker against that project. Exits 3 if something needed is missing.

    Example: erdos doctor --install
    """
    import asyncio

    from harness.services.doctor import examine

    findings = asyncio.run(examine(install, project, sandbox, toolbox, results))
    healthy = all(finding.state != "missing" for finding in findings)
    if as_json:
        options.print_json({"ok": healthy, "findings": [vars(finding) for finding in findings]})
    else:
        for finding in findings:
            detail = finding.detail.replace("\n", "\n" + " " * 23)
            print(options.printable(f"{finding.state:<9}{finding.part:<14}{detail}"))
    raise typer.Exit(0 if healthy else 3)
