"""`erdos problems`."""

from typing import Annotated

import typer

from harness.cli import options
from harness.cli.formalizing import formalize
from harness.cli.generating import construct, generate
from harness.cli.importing import import_problems
from harness.cli.options import printable
from harness.cli.reviewing import Set, approve, refuse, review, reviews
from harness.inputs.quantities import show_count

app = typer.Typer(
    help="List, import, generate, screen and review problems.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@app.command("list")
def list_problems(
    problems: Annotated[
        str | None,
        typer.Argument(
            metavar="[PROBLEMS]",
            help="List this set. Give a shipped set's name, a manifest, a .lean file or a folder. By default, every "
            "shipped set is listed.",
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """List a set's problems, but for its hidden split.

    Example: erdos problems list open
    """
    from harness.cli.terminal import draw
    from harness.problems.sets import load_set, shipped_sets
    from harness.records.secrecy import shown
    from harness.report.render.blocks import Block, Heading, Note, Table

    sets = [load_set(name) for name in ([problems] if problems else shipped_sets())]
    if as_json:
        listed = [
            {
                "name": s.name,
                "track": s.track,
                "hash": s.digest,
                "size": len(s.problems),
                "problems": [p.public() for p in shown(s.problems)],
            }
            for s in sets
        ]
        options.print_json(listed[0] if problems else listed)
        return
    blocks: list[Block] = []
    for each in sets:
        size = show_count(len(each.problems), "problem")
        blocks += [Heading(f"{each.name}: {size}, track {each.track}, version {each.digest[:12]}")]
        if each.description:
            blocks.append(Note(each.description))
        rows = [
            [p.id, "retired" if p.retired else p.status, p.split, ", ".join(p.topics)]
            for p in shown(each.problems)
        ]
        blocks.append(Table(["Id", "Status", "Split", "Topics"], rows))
    draw(blocks)


@app.command()
def show(
    problem: Annotated[
        str,
        typer.Argument(
            metavar="ID",
            help="Show the problem that has this id in a shipped Lean set. For any other set, write SET:ID.",
        ),
    ],
    as_json: options.Json = False,
) -> None:
    """Print a problem's public fields and its statement.

    Example: erdos problems show erdos_242
    """
    from harness.problems.sets import find_problem

    fields = find_problem(problem).public()
    if as_json:
        options.print_json(fields)
        return
    statement = fields.pop("statement")
    labels = fields.pop("labels", {})
    lines = [
        f"{key}: {', '.join(value) if isinstance(value, list) else value}"
        for key, value in (fields | labels).items()
    ]
    print(printable("\n".join([*lines, "", statement.rstrip()])))


app.command("import")(import_problems)
app.command()(generate)
app.command()(construct)
app.command()(formalize)
app.command()(review)
app.command()(reviews)
app.command()(approve)
app.command()(refuse)


@app.command()
def export(problems: Set, out: options.NewFolder) -> None:
    """Write a set's public part: no answer, no reference proof and no hidden split.

    Example: erdos problems export calibration --out public
    """
    from harness.problems.sets import load_set
    from harness.problems.writing import require_new, write_set
    from harness.services.sets.operations import public_part

    require_new(out)
    found = load_set(problems)
    public = public_part(found)
    write_set(public, out)
    counts = f"{len(public.problems)} of the {len(found.problems)}"
    print(printable(f"Wrote {counts} problems of {found.name} ({found.digest}) to {out}."))


@app.command()
def screen(
    problems: Set,
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PROBLEMS",
            help="Also warn about statements that repeat a problem of this other set. Repeat it for several.",
        ),
    ] = None,
    project: options.Project = None,
    yes: options.YesToFetch = False,
    sandbox: options.SandboxName = "bubblewrap",
    as_json: options.Json = False,
) -> None:
    """Look for misformalized and duplicate statements, and for wrong stored answers.

    Exits 1 if a statement cannot be run. Warnings are for a person to weigh.

    Example: erdos problems screen demo
    """
    from harness.cli.asking import consent_to_fetch
    from harness.problems.sets import load_set
    from harness.records.setup import Setup
    from harness.services.checking.projects import choose_project
    from harness.services.sets.operations import screen_set

    found = load_set(problems)
    others = [load_set(name) for name in against or ()]
    project = choose_project(project, found.project, consent_to_fetch(yes))
    findings = screen_set(
        found, Setup(project=project, sandbox=sandbox, certify_with=("none",)), others
    )
    if as_json:
        options.print_json([vars(finding) for finding in findings])
    else:
        for finding in findings:
            lines = [f"  error: {finding.error}"] if finding.error else []
            lines += [f"  {kind}: {text}" for kind, text in finding.warnings.items()]
            print(
                printable("\n".join([f"{finding.id}:", *lines]) if lines else f"{finding.id}: ok")
            )
    raise typer.Exit(int(any(finding.error for finding in findings)))
