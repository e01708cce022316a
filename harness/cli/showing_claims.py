"""A receipt, a verified claim and a statement's meaning, as text for a terminal."""

import re
import textwrap

from harness.inputs.quantities import show_duration, show_size
from harness.lean.checker import Receipt
from harness.lean.checker.meaning import Meaning, Shown
from harness.lean.checker.submission import SOLUTION
from harness.lean.repositories.verified import Verified

_MOST_DEFINITIONS = 50
_PLACE_IN_THE_SOLUTION = re.compile(r"(?m)^(See |)Solution\.lean(?=:\d)")


def describe(receipt: Receipt, submission: str | None, file: str = SOLUTION) -> str:
    """Return a receipt for people to read. `file` is their name for its `Solution.lean`."""
    head = f"{submission}: {receipt.verdict}" if submission else str(receipt.verdict)
    if not receipt.verdict.passed_the_kernel:
        if receipt.reason == "missing_theorem" and receipt.diagnostics:
            advice = "\nTo have a theorem of another name judged, give --answer NAME."
        else:
            advice = ""
        message = _PLACE_IN_THE_SOLUTION.sub(lambda found: found[1] + file, receipt.message)
        return f"{head} ({receipt.reason})\n{message}{advice}"
    rows = [("axioms", ", ".join(receipt.axioms) or "none")]
    rows += [
        ("needs review", f"{hole} is a filled definition; a person must read it")
        for hole in receipt.needs_review
    ]
    for kernel in receipt.kernels:
        if kernel.scope == "closure" or not receipt.certified:
            if kernel.scope == "closure":
                what = "everything it rests on"
            else:
                what = "only its own declarations"
            known = f"; {len(kernel.advisories)} known advisories" if kernel.advisories else ""
            without_a_verdict = (
                f"{'declined' if kernel.declined else 'came to no verdict'}: {kernel.message}"
            )
            said = f"replayed {what}{known}" if kernel.accepted else without_a_verdict
            rows.append(("kernel", f"{kernel.name} {kernel.version} {said}"))
    if receipt.remembered:
        earlier = f"{receipt.remembered:,} library constants that they use were replayed by an earlier check"
        rows.append(
            ("remembered", f"{receipt.replayed:,} declarations were replayed now; {earlier}")
        )
    rows += [(name, value[:16]) for name, value in receipt.hashes.items()]
    rows.append(
        ("used", f"{show_duration(receipt.seconds['total'])}, {show_size(receipt.peak_memory)}")
    )
    if receipt.verdict.accepted:
        head += " and certified" if receipt.certified else ", but not certified"
    caveats = "".join(f", {caveat}" for caveat in receipt.caveats)
    title = f"{head}: {', '.join(receipt.theorems or receipt.holes)}{caveats}"
    return "\n".join([title, *(f"  {name:<13}{value}" for name, value in rows)])


def describe_verified(verified: Verified) -> str:
    source = verified.source
    rows = [("source", source.address or source.folder)]
    for package in verified.packages:
        how = "a standard library" if package.is_library else "compiled from its sources"
        rows.append(("package", f"{package.name} ({package.place}), {how}"))
    if verified.claim.problem:
        rows.append(
            ("problem", f"{verified.claim.problem.name}, answered by {verified.claim.answer}")
        )
    else:
        rows.append(("problem", f"the repository's own, in {verified.claim.config}"))
    lines = [
        describe(verified.receipt, verified.name),
        *(f"  {name:<13}{value}" for name, value in rows),
        *(f"Warning: {warning}" for warning in verified.warnings),
    ]
    if verified.receipt.meaning:
        lines += ["", describe_meaning(verified.receipt.meaning)]
    return "\n".join(lines)


def describe_meaning(meaning: Meaning) -> str:
    lines = []
    if meaning.statements:
        lines.append("The statement, as the kernel has it:")
        lines += map(_describe_shown, meaning.statements)
    if meaning.definitions:
        lines.append("It rests on these, which are not from the standard libraries:")
        lines += map(_describe_shown, meaning.definitions[:_MOST_DEFINITIONS])
    elif meaning.statements:
        lines.append("It rests on the standard libraries alone.")
    if len(meaning.definitions) > _MOST_DEFINITIONS:
        lines.append(
            f"  {len(meaning.definitions) - _MOST_DEFINITIONS:,} more are on the page that --out writes."
        )
    lines += [f"Warning: {warning}" for warning in meaning.warnings]
    lines += [f"Screen: {warning}" for warning in meaning.screen or ()]
    if meaning.screen == []:
        lines.append("The screen found no common slip.")
    return "\n".join(lines)


def _describe_shown(shown: Shown) -> str:
    lines = [f"-- {shown.place or 'No place in the text declares this name.'}"]
    if shown.source:
        lines.append(shown.source)
    if shown.source and not shown.prefers_source:
        lines.append("-- As the kernel has it:")
    if not shown.prefers_source:
        lines += [shown.kernel, *shown.parts]
    return textwrap.indent("\n".join(lines), "  ") + "\n"
