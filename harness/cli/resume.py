"""`erdos resume`."""

from typing import Annotated

import typer

from harness.cli import options
from harness.units import parse_usd


def resume(
    name: options.Name,
    max_total_usd: options.MaxTotalUsd = None,
    project: options.Project = None,
    papers: options.Papers = None,
    accept_changes: Annotated[
        bool, typer.Option("--accept-changes", help="Go on although the set-up has changed. Not a score.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", hidden=True)] = False,
    jobs: options.Jobs = 8,
    max_calls: options.MaxCalls = 32,
    max_lean: options.MaxLean = None,
    detach: options.Detach = False,
    results: options.Results = "results",
    as_json: options.Json = False,
) -> None:
    """Go on with a campaign after a stop, a pause, a kill or a reboot.

    Example: erdos resume first --detach
    """
    from harness.campaign.context import Concurrency
    from harness.campaign.launch import Changes
    from harness.cli.running import Manner, resume_campaign

    changes = Changes(options.parsed("--max-total-usd", max_total_usd, parse_usd), project, papers, accept_changes)
    limits = Concurrency(jobs, max_calls, max_lean or Concurrency.lean)
    resume_campaign(name, changes, Manner(results, limits, as_json, yes, detach))
