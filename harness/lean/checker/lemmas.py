"""Which lemmas of an unfinished submission the kernel accepts. No verdict rests on this."""

import asyncio
import json
from collections import Counter
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from harness.files import scratch_folder
from harness.lean.checker.build_memory import BuildMemory
from harness.lean.checker.challenge import Challenge
from harness.lean.checker.pipeline import Pipeline
from harness.lean.checker.receipt import NotAccepted, Reason
from harness.lean.checker.showing import in_notation
from harness.lean.checker.warm import CHALLENGE_LIBRARY
from harness.lean.source.commands import Command, split_commands, statement_span
from harness.lean.source.declarations import THEOREMS, Scopes
from harness.lean.source.scanner import Sources, blank_comments, split_name
from harness.sandbox import Mount, run

MOST_LEMMAS = 200
EXPORT = "export.ndjson"
_MOST_ROUNDS = 8
_MOST_COMMANDS = 2000


async def confirmed_lemmas(
    pipeline: Pipeline, challenge: Challenge, sources: Sources
) -> list[str] | None:
    """Return those that rest on the permitted axioms alone, or None if a limit is met.

    Each is given as written, and as the kernel has it, which also shows the variables of its section.
    """
    if not _written(challenge, sources):
        return []
    with suppress(NotAccepted, OSError, ValueError, KeyError), scratch_folder() as scratch:
        async with asyncio.timeout(pipeline.limits.seconds):
            build, sources = await built_without_errors(pipeline, challenge, sources, scratch)
            written = _written(challenge, sources)
            types = await confirmed_types(pipeline, challenge, sources, build, list(written))
        return [
            f"{_statement(command)}\n-- In the kernel: {' '.join(types[name].split())[:2000]}"
            for name, command in written.items()
            if name in types
        ]
    return None


def _written(challenge: Challenge, sources: Sources) -> dict[str, Command]:
    """Each is listed by its full name. One that is there twice, as private lemmas can be, is left out."""
    answers = {split_name(name)[-1] for name in challenge.theorems} | {"proof", "disproof"}
    found = []
    for text in sources.files.values():
        scopes = Scopes()
        for command in split_commands(text)[:_MOST_COMMANDS]:
            is_a_theorem = command.keyword in THEOREMS and command.name
            if is_a_theorem and split_name(command.name)[-1] not in answers:
                found.append((scopes.full_name(command.name), command))
            scopes.follow(command.keyword, command.name)
    counts = Counter(name for name, _ in found)
    return {name: command for name, command in found[:MOST_LEMMAS] if counts[name] == 1}


def _statement(command: Command) -> str:
    span = statement_span(command)
    return command.text[: span[1] if span else None].strip()[:2000]


async def confirmed_types(
    pipeline: Pipeline, challenge: Challenge, sources: Sources, build: Path, names: list[str]
) -> dict[str, str]:
    """Return the type of each of `names` that holds. The export that shows it is left beside `build`."""
    sandbox = pipeline.sandbox
    environment = pipeline.environment
    program = pipeline.program
    limits = pipeline.limits
    steps = pipeline.steps(challenge)
    imports = steps.imports(sources)
    export = build.with_name(EXPORT)
    box = environment.box([program.mount, Mount(build, "/build")], ["/build"], limits.sandbox)
    wanted = {"modules": list(sources.imports()), "names": names}
    with export.open("wb") as file, program.invocation(box, "export-lemmas", wanted) as call:
        await run(sandbox, call.box, call.argv, stdout=file, max_output=limits.export)
    mounts = [program.mount, challenge.mount, Mount(export, "/export.ndjson")]
    request = {
        "imports": imports.request(None),
        "axioms": challenge.axioms,
        "names": names,
        "file": "/export.ndjson",
    }
    box = environment.box(mounts, [CHALLENGE_LIBRARY], limits.sandbox)
    with program.invocation(box, "lemmas", request) as call:
        result = await run(sandbox, call.box, call.argv)
    answer = json.loads(result.stdout)
    types: dict[str, str] = dict(answer["confirmed"])
    printed = (
        await in_notation(steps, imports, answer["shown"], is_pair=False)
        if answer["shown"]
        else None
    )
    if printed:
        return dict(zip(types, printed, strict=True))
    return types


async def built_without_errors(
    pipeline: Pipeline,
    challenge: Challenge,
    sources: Sources,
    scratch: Path,
    mend: Callable[[Command], str] = lambda _: "",
) -> tuple[Path, Sources]:
    """Lean writes no module that has an error, so each command that has one is replaced by what `mend` gives."""
    options = {"debug.skipKernelTC": "false"}
    steps = pipeline.steps(challenge)
    memory = BuildMemory(scratch / "build")
    steps.start_build(sources, memory.folder)
    for _ in range(_MOST_ROUNDS):
        try:
            async with AsyncExitStack() as held:
                steps.snapshots = await pipeline.snapshots(challenge).for_files(sources, held)
                await steps.compiler.compile(
                    sources, memory.folder, options, memory.start(sources), memory.note_compiled
                )
        except NotAccepted as failure:
            errors = [(each.file, each.line or 1) for each in failure.diagnostics]
            files = {
                path: _without(text, [n for p, n in errors if p == path], mend)
                for path, text in sources.files.items()
            }
            if failure.reason is not Reason.COMPILE_ERROR or files == sources.files:
                raise
            sources = Sources(sources.root, files)
        else:
            return memory.folder, sources
    raise TimeoutError


def _without(text: str, lines: list[int], mend: Callable[[Command], str]) -> str:
    if not lines:
        return text
    text = blank_comments(text, keep_strings=True)
    commands = split_commands(text)
    start = text.index(commands[0].text) if commands else len(text)
    kept = [text[:start]]
    line = text.count("\n", 0, start) + 1
    for command in commands:
        after = line + command.text.count("\n")
        is_faulty = any(line <= each < after + (command is commands[-1]) for each in lines)
        kept.append(mend(command) if is_faulty else command.text)
        line = after
    return "".join(kept)
