"""`erdos problems generate` and `erdos problems construct`."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from harness.cli import options
from harness.cli.importing import write_set
from harness.errors import BadInput

_KINDS = "asymob, scinovelty or lean"


def generate(
    kind: Annotated[str, typer.Argument(metavar="KIND", help=_KINDS)],
    out: options.NewFolder,
    seeds: Annotated[
        Path | None, typer.Argument(metavar="[SEEDS.csv]", help="For asymob. By default, our own.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same number gives the same set.")] = 0,
    count: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="Items in each tier; not for asymob.")] = 20,
    check: Annotated[bool, typer.Option(help="For asymob: check each item numerically, and retire wrong ones.")] = True,
    papers: options.Papers = None,
    as_json: options.Json = False,
) -> None:
    """Make a fresh set whose answers are computed.

    Example: erdos problems generate scinovelty --seed 7 --out novel
    """
    from harness.problems.importers import require_new
    from harness.tracks.asymob.data import generate_asymob
    from harness.tracks.scinovelty.data import generate_scinovelty
    from harness.tracks.scinovelty.in_lean import generate_lean

    require_new(out)
    if kind not in ("asymob", "scinovelty", "lean") or (seeds and kind != "asymob"):
        raise BadInput(f"Cannot generate {kind!r}{' from a file' * bool(seeds)}. The kinds are {_KINDS}.")
    if kind == "asymob":
        print("Checking every variant, which takes minutes. --no-check skips this.\n" * check, end="", file=sys.stderr)
        made = generate_asymob(seeds, seed, check=check)
    else:
        made = generate_lean(seed, count) if kind == "lean" else generate_scinovelty(seed, count, papers)
    counts = {
        key: Counter(p.labels[key] for p in made.problems if key in p.labels) for key in ("family", "tier", "check")
    }
    wrong = {problem.id: problem.retired for problem in made.problems if problem.retired}
    lines = [
        f"By {key}: {', '.join(f'{n:,} {name}' for name, n in sorted(each.items()))}."
        for key, each in counts.items()
        if each
    ]
    lines += [f"Retired, {p.id}: {p.retired}" for p in made.problems if p.retired and "made_from" not in p.labels]
    write_set(made, out, as_json, {key: each for key, each in counts.items() if each} | {"retired": wrong}, lines)


def construct(
    source: Annotated[
        str, typer.Argument(metavar="SOURCE", help="A set of the track idm, or a file of problems and answers.")
    ],
    out: options.NewFolder,
    model: Annotated[str, typer.Option(help="The model that removes or contradicts a condition.")],
    verifier: Annotated[list[str], typer.Option(help="Another model, which must confirm the flaw. One or more.")],
    base_url: options.BaseUrl = None,
    price: options.Price = None,
    max_usd: options.ErrandUsd = "2",
    max_total_usd: options.MaxTotalUsd = None,
    yes: options.Yes = False,
    results: options.Results = "results",
    as_json: options.Json = False,
) -> None:
    """Have models make ill-defined problems from sound ones. The caps hold for each of the two steps.

    Example: erdos problems construct idm --out made --model openai/gpt-6.2-sol --verifier anthropic/claude-sonnet-5-5
    """
    from harness.cli.errands import Errands
    from harness.cli.running import Manner
    from harness.ledger import Ledger
    from harness.models.spec import resolve_model
    from harness.problems.importers import require_new
    from harness.tracks.errands import errand_set
    from harness.tracks.idm.construction import Construction

    require_new(out)
    maker, *verifiers = (resolve_model(each, base_url, price) for each in (model, *verifier))
    if any((each.model, each.base_url) == (maker.model, maker.base_url) for each in verifiers):
        raise BadInput(f"{maker.name} cannot verify its own work. Name another model with --verifier.")
    for each in verifiers:
        each.key()  # Before the first step is paid for.
    work = Construction.of(source)
    with Ledger(results, create=True) as ledger:
        errands = Errands(ledger, Manner(results, yes=yes), max_usd, max_total_usd)
        spoiled = errands.results("spoil", errand_set("spoil", work.to_spoil()), [maker])
        verified = errands.results("verify", errand_set("verify", work.to_verify(spoiled)), verifiers)
    write_set(work.result(verified, [each.name for each in verifiers]), out, as_json)
