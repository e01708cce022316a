"""Working out a statement's `Meaning`, from its export and from its text."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.cache import read_value, trim, write_value
from harness.files import JsonObject, cache_folder, digest, scratch_folder, write_files
from harness.inputs.text_files import read_text
from harness.lean.checker.challenge import Challenge
from harness.lean.checker.hints import Written, written_once
from harness.lean.checker.meaning import Meaning, Shown
from harness.lean.checker.pipeline import Pipeline
from harness.lean.checker.receipt import NotAccepted, Reason
from harness.lean.checker.warm import CHALLENGE_LIBRARY
from harness.lean.environment import Environment
from harness.lean.projects.standard import STANDARD_ROOTS, root_of
from harness.lean.source.scanner import (
    Sources,
    blank_comments,
    file_module,
    join_name,
    split_name,
)
from harness.lean.tools import messages, tool_command, tool_header
from harness.records.outcomes import STANDARD_AXIOMS
from harness.sandbox import Mount, run_again_if_killed

_SECONDS = 600
_LARGEST_EXPORT = 2**28
_MOST_OUTPUT = 2**26
_NOTATION = re.compile(
    r"(?<![\w.'])(?:notation3?|infix[lr]?|prefix|postfix|macro|syntax|elab)(?![\w.'])"
)
_CODE = re.compile(
    r"(?<![\w.'])(?:macro_rules|elab_rules|by_elab|run_cmd|run_elab|run_meta|run_tac|initialize|term_elab|"
    r"command_elab|default_instance|unif_hint|#eval!?|#exit|attribute\s*\[[^\]]{0,200}\binstance)(?![\w.'])"
)


@dataclass(frozen=True)
class _Trick:
    """A line that can make later text mean something else."""

    path: str
    place: str
    text: str
    tokens: list[str]


async def export_statement(
    pipeline: Pipeline, challenge: Challenge, modules: Sequence[str], export: Path
) -> None:
    """Untrusted. Write all that the targets rest on in `modules`. The caller holds a slot."""
    request = {
        "modules": modules,
        "names": [*challenge.theorems, *challenge.holes, *challenge.axioms],
    }
    program = pipeline.program
    box = pipeline.environment.box(
        [program.mount, challenge.mount], [CHALLENGE_LIBRARY], pipeline.limits.sandbox
    )
    export.parent.mkdir(exist_ok=True)
    with program.invocation(box, "export-statement", request) as call, export.open("wb") as file:
        result = await run_again_if_killed(
            pipeline.sandbox,
            call.box,
            call.argv,
            seconds=_SECONDS,
            stdout=file,
            max_output=_LARGEST_EXPORT,
        )
    if not result.ok:
        why = result.exceeded or result.stderr.strip()[:500]
        raise NotAccepted(Reason.CHECKER_FAULT, f"The statement could not be exported: {why}")


def with_the_projects_modules(sources: Sources, environment: Environment) -> Sources:
    """Add the modules that a statement imports from the libraries, but for the standard ones."""

    def find(path: str) -> str | None:
        if path in sources.files:
            return sources.files[path]
        if root_of(file_module(path)) in STANDARD_ROOTS:
            return None
        files = (library.source / path for library in environment.libraries)
        return next((read_text(file) for file in files if file.is_file()), None)

    return Sources.gather(sources.root, find)


async def explain(pipeline: Pipeline, challenge: Challenge, names: Mapping[str, str]) -> Meaning:
    """`names` has the name by which the reader knows a file, where that is not its module's path."""
    sources = with_the_projects_modules(challenge.sources, pipeline.environment)
    tricks = list(_tricks_in(sources, names))
    tokens = sorted({token for trick in tricks for token in trick.tokens})
    try:
        async with pipeline.slots:
            printed = await _printed(pipeline, challenge, sources, tokens)
    except NotAccepted as failure:
        return Meaning(
            warnings=[f"The statement cannot be shown, so read its files yourself. {failure}"]
        )
    written = written_once(sources)
    constants = printed["constants"]
    parts = _parts_by_owner(constants, written)
    folded = {part["name"] for each in parts.values() for part in each}
    meaning = Meaning()
    for constant in constants:
        if constant["name"] in folded:
            continue
        name = constant["name"]
        found = written.get(_plain(name))
        own_parts = [part["text"] for part in parts[name]]
        is_compiled = any(part["is_internal"] for part in parts[name])
        shown = Shown(
            name=name,
            kernel=constant["text"],
            place=found.place(names) if found else None,
            source=found.source if found and name not in challenge.theorems else None,
            parts=own_parts,
            prefers_source=bool(found and is_compiled and not tricks),
        )
        (meaning.statements if name in challenge.theorems else meaning.definitions).append(shown)
        meaning.warnings.extend(_shadowing(constant, shown))
    meaning.warnings.extend(_warnings_of(tricks, challenge.sources, printed["tokens"]))
    return meaning


def _warnings_of(
    tricks: Sequence[_Trick], stated: Sources, librarys_tokens: Sequence[str]
) -> Iterator[str]:
    """A project has much notation of its own. Unless that shadows anything, one line stands for all of it."""
    of_the_project = []
    for trick in tricks:
        taken = [token for token in trick.tokens if token in librarys_tokens]
        is_stated = trick.path in stated.files
        reaches_the_statement = is_stated or not trick.text.startswith("local ")
        where = f"`{trick.text}` at {trick.place}"
        if taken and reaches_the_statement:
            yield f"{where} shadows the library's notation {', '.join(taken)}. Go by the kernel's form."
        elif is_stated:
            yield f"{where} can change what the text means. Go by the kernel's form."
        else:
            of_the_project.append(where)
    if of_the_project:
        more = (
            f", and {len(of_the_project) - 1} more of the project's lines,"
            if of_the_project[1:]
            else ""
        )
        yield f"{of_the_project[0]}{more} can change what the text means. Go by the kernel's form."


async def _printed(
    pipeline: Pipeline, challenge: Challenge, sources: Sources, tokens: list[str]
) -> JsonObject:
    """The printer loads only the standard libraries, and runs none of the statement's code."""
    further_axioms = [each for each in challenge.axioms if each not in STANDARD_AXIOMS]
    roots = [*challenge.theorems, *challenge.holes, *further_axioms]
    text = tool_header("Meaning", sources.outside_imports())
    text += tool_command("meaning", {"file": "/export.ndjson", "roots": roots, "tokens": tokens})
    program = pipeline.program
    with scratch_folder() as folder:
        export = challenge.exported or folder / "export.ndjson"
        if challenge.exported is None:
            await export_statement(pipeline, challenge, list(sources.imports()), export)
        key = [
            pipeline.environment.view_digest,
            program.folder.name,
            text,
            digest(export.read_bytes()),
        ]
        memo = (pipeline.own_cache or cache_folder()) / "meanings" / digest(key)[:32]
        printed: JsonObject | None = read_value(memo)
        if printed:
            return printed
        write_files(folder, {"Meaning.lean": text})
        tools = [program.tools_mount, program.parser_mount]
        box = pipeline.environment.box(
            [Mount(folder, "/show"), Mount(export, "/export.ndjson"), *tools],
            [mount.target for mount in tools],
            pipeline.limits.sandbox,
            cwd="/show",
        )
        argv = ["lean", "--json", "-DmaxRecDepth=100000", "Meaning.lean"]
        async with pipeline.warm.watch().over():
            result = await run_again_if_killed(
                pipeline.sandbox, box, argv, seconds=_SECONDS, max_output=_MOST_OUTPUT
            )
    said = messages(result.stdout)
    if not result.ok or not said or not said[-1].startswith("meaning "):
        why = next(iter(messages(result.stdout, "error")), str(result.exceeded or result.stderr))
        raise NotAccepted(Reason.CHECKER_FAULT, why[:500])
    printed = dict(json.loads(said[-1].removeprefix("meaning ")))
    write_value(memo, printed)
    trim(memo.parent)
    return printed


def _plain(name: str) -> str:
    return join_name(split_name(name))


def _parts_by_owner(
    constants: list[JsonObject], written: Mapping[str, Written]
) -> dict[str, list[JsonObject]]:
    """Put each constant that Lean generated under the declaration that it was generated for."""
    owners: dict[str, str] = {}
    parts = defaultdict(list)
    for constant in constants:
        name = constant["name"]
        is_generated = constant["is_internal"] or constant["type"]
        if constant["user"] is None or not is_generated or _plain(name) in written:
            continue
        user: str = constant["user"]
        owners[name] = owners.get(user, user)
        parts[owners[name]].append(constant)
    return parts


def _shadowing(constant: JsonObject, shown: Shown) -> Iterator[str]:
    where = f"{shown.name} at {shown.place}" if shown.place else shown.name
    if constant["shadows"] and not shown.kernel.startswith("theorem"):
        yield f"{where} shadows the library's {constant['shadows']}, and need not mean the same."
    if constant["replaces_an_instance"]:
        yield f"{where} can take the place of one of the library's instances, and so change what a symbol means."


def _tricks_in(sources: Sources, names: Mapping[str, str]) -> Iterator[_Trick]:
    for path, text in sources.files.items():
        codes = blank_comments(text).split("\n")
        lines = blank_comments(text, keep_strings=True).split("\n")
        for number, (code, line) in enumerate(zip(codes, lines, strict=True), start=1):
            is_notation = _NOTATION.search(code)
            if is_notation or _CODE.search(code):
                quoted = re.findall(r'"([^"]*)"', line.partition("=>")[0]) if is_notation else []
                yield _Trick(
                    path=path,
                    place=f"{names.get(path, path)}:{number}",
                    text=line.strip()[:120],
                    tokens=[each.strip() for each in quoted if each.strip() not in "()[]{},"],
                )
