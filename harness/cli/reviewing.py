"""`erdos problems review`, `reviews`, `approve` and `refuse`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from harness.cli import options
from harness.cli.helping import Section

if TYPE_CHECKING:
    from harness.ledger import Ledger
    from harness.records.problem import ProblemSet

Set = Annotated[
    str,
    typer.Argument(
        metavar="PROBLEMS",
        help="Use these problems. Give a shipped set's name, a manifest, a .lean file or a folder of .lean files.",
    ),
]
_One = Annotated[
    str,
    typer.Argument(
        metavar="ID",
        help="Rule on the problem with this id in a shipped Lean set. Otherwise write SET:ID, or give a .lean file.",
    ),
]
_Only = Annotated[
    list[str] | None,
    typer.Option(
        metavar="ID",
        help="Take only this problem, or those that match a glob. Repeat it for several.",
        rich_help_panel=Section.LEAN,
    ),
]
_Theorem = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="Take this theorem as the target of each problem that names none, as `erdos run` does.",
        rich_help_panel=Section.LEAN,
    ),
]
_Out = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="Write the proposed fixes and the accepted evidence into this new folder.",
        rich_help_panel=Section.OUTPUT,
    ),
]
_By = Annotated[str, typer.Option(metavar="NAME", help="Record this as the name of who read it.")]
_Reason = Annotated[str, typer.Option(metavar="TEXT", help="Record this as the reason.")]


def review(
    problems: Set,
    model: Annotated[
        list[str],
        typer.Option(
            help="Have this model, named as for `erdos run`, review each statement. Repeat it for several.",
            rich_help_panel=Section.MODELS,
        ),
    ],
    base_url: options.BaseUrl = None,
    price: options.Price = None,
    max_usd: options.UsdForEach = "2",
    max_total_usd: options.UsdForStep = None,
    yes: options.Yes = False,
    only: _Only = None,
    theorem: _Theorem = None,
    project: options.Project = None,
    certify_with: options.CertifyWith = None,
    sandbox: options.SandboxName = "bubblewrap",
    out: _Out = None,
    results: options.Results = "results",
    as_json: options.Json = False,
) -> None:
    """Have a model compare each Lean statement with its source, and check its evidence.

    Give the command again to go on. It exits 1 if a statement is refused or has an open finding, and 3 if a review is
    unfinished.

    Example: erdos problems review open --model anthropic/claude-sonnet-5-5
    """
    from dataclasses import replace

    from harness.cli.asking import consent_to_fetch
    from harness.cli.running import auxiliary_runner
    from harness.ledger import Ledger
    from harness.records.setup import Setup
    from harness.report.render.blocks import cost_in_words
    from harness.services.checking.projects import choose_project
    from harness.services.sets.reviewing import review_set

    chosen = _chosen(problems, only=only, theorem=theorem, out=out)
    setup = Setup(
        project=choose_project(project, chosen.project, consent_to_fetch(yes)),
        sandbox=sandbox,
        certify_with=tuple(certify_with or ()),
    )
    with Ledger(results, create=True) as ledger:
        runner = auxiliary_runner(
            ledger,
            results,
            yes=yes,
            max_usd=max_usd,
            max_total_usd=max_total_usd,
            base_url=base_url,
            price=price,
        )
        run = review_set(replace(runner, setup=setup), chosen, model)
        facts = {"campaigns": run.campaigns, "cost": run.cost.to_json()}
        status = _show(ledger, chosen, out=out, as_json=as_json, facts=facts)
    if not run.campaigns:
        options.print_note("These reviews were on record already, so nothing was spent.")
        raise typer.Exit(status)
    spent = cost_in_words(run.cost.to_json())
    options.print_note(f"This cost {spent}, in {' and '.join(run.campaigns)}.")
    raise typer.Exit(run.exit_status or status)


def reviews(
    problems: Set,
    only: _Only = None,
    theorem: _Theorem = None,
    out: _Out = None,
    results: options.Results = "results",
    as_json: options.Json = False,
) -> None:
    """Show what models and people have said of these statements. It exits as `review` does.

    Example: erdos problems reviews open --only erdos_242
    """
    from harness.ledger import Ledger

    chosen = _chosen(problems, only=only, theorem=theorem, out=out)
    with Ledger(results) as ledger:
        raise typer.Exit(_show(ledger, chosen, out=out, as_json=as_json, facts={}))


def approve(
    problem: _One,
    by: _By,
    reason: _Reason,
    theorem: _Theorem = None,
    results: options.Results = "results",
) -> None:
    """Record that a person finds a statement faithful. This closes its findings so far.

    Example: erdos problems approve erdos_242 --by Ada --reason "It matches the source."
    """
    _rule(problem, ruling="approved", by=by, reason=reason, theorem=theorem, results=results)


def refuse(
    problem: _One,
    by: _By,
    reason: _Reason,
    theorem: _Theorem = None,
    results: options.Results = "results",
) -> None:
    """Record that a person finds a statement wrong. Plans and solves then say so.

    Example: erdos problems refuse mine:p7 --by Ada --reason "It allows n = 0."
    """
    _rule(problem, ruling="refused", by=by, reason=reason, theorem=theorem, results=results)


def _chosen(
    problems: str, *, only: list[str] | None, theorem: str | None, out: Path | None
) -> "ProblemSet":
    from harness.problems.choosing import select
    from harness.problems.sets import load_set
    from harness.problems.writing import require_new
    from harness.services.sets.reviewing import require_lean

    if out:
        require_new(out)
    found = load_set(problems).targeting(theorem)
    require_lean(found)
    return select(found, only or (), None)


def _show(
    ledger: "Ledger",
    problems: "ProblemSet",
    *,
    out: Path | None,
    as_json: bool,
    facts: Mapping[str, object],
) -> int:
    """Show the statements' reviews, and return the exit status."""
    from harness.cli.terminal import draw
    from harness.problems.reviews import reviews_of
    from harness.records.reviews import Standing
    from harness.report.render.reviews import review_blocks
    from harness.services.sets.reviewing import write_evidence

    found = reviews_of(ledger, problems.problems)
    if out:
        write_evidence(found, out)
    if as_json:
        listed = {
            each.id: {"statement_hash": each.statement_digest, **found[each.id].to_json()}
            for each in problems.problems
        }
        options.print_json({**facts, "problems": listed})
    else:
        draw(review_blocks(found))
    standings = {each.standing for each in found.values()}
    if any(standing.caveat for standing in standings):
        return 1
    if standings & {Standing.INCOMPLETE, Standing.UNREVIEWED}:
        return 3
    return 0


def _rule(
    name: str,
    *,
    ruling: Literal["approved", "refused"],
    by: str,
    reason: str,
    theorem: str | None,
    results: str,
) -> None:
    from harness.ledger import Ledger
    from harness.problems.reviews import reviews_of
    from harness.services.sets.reviewing import find_statement, rule_on

    problem = find_statement(name, theorem)
    with Ledger(results, create=True) as ledger:
        findings = reviews_of(ledger, [problem])[problem.id].open_findings
        rule_on(ledger, problem, ruling=ruling, by=by, reason=reason)
    said = f"{problem.id} is {ruling}, for as long as its hash is {problem.statement_digest}."
    if ruling == "approved" and findings:
        said += f" Findings that this closes: {len(findings)}."
    print(options.printable(said))
