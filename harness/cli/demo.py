"""`erdos demo`."""

from itertools import count

from harness.cli import options


def demo(
    sandbox: options.SandboxName = "bubblewrap", results: options.Results = "results", as_json: options.Json = False
) -> None:
    """Run the free baseline prover on ten problems, and print the report.

    The first use installs Lean and the other tools.

    Example: erdos demo
    """
    from harness.budget import load_budget
    from harness.campaign.plan import Plan
    from harness.cli.running import Manner, run_plan
    from harness.ledger import Ledger
    from harness.models.spec import resolve_model
    from harness.problems.sets import load_set
    from harness.tracks import Setup

    with Ledger(results, create=True) as ledger:
        taken = {campaign.name for campaign in ledger.campaigns()}
    name = next(name for number in count(1) if (name := f"demo-{number}" if number > 1 else "demo") not in taken)
    problems = load_set("demo")
    plan = Plan(name, problems, [resolve_model("baseline")], load_budget("demo"), Setup(sandbox=sandbox), problems)
    run_plan(plan, Manner(results, as_json=as_json))
