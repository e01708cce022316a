"""The trusted side: a problem's file, compiled once and kept."""

import asyncio
import json
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from harness.errors import BadInput, SetupFault
from harness.files import cache_folder, data_folder, digest, scratch_folder, write_files
from harness.lean.checker.compile import compile_modules
from harness.lean.checker.program import Program
from harness.lean.checker.receipt import CheckLimits, NotAccepted, Reason
from harness.lean.environment import Environment
from harness.lean.source import Sources, blank_comments, join_name, read_header, split_name
from harness.sandbox import Mount, Sandbox, run

STANDARD_AXIOMS = ("propext", "Quot.sound", "Classical.choice")
_PRELUDE = "Erdos/Prelude.lean"
_STATED_DISPROOF = re.compile(
    r"(?:@\[[^\]]*\]\s*)*(?:(?:private|protected|public)\s+)*(?:theorem|lemma)\s+\S+\.disproof\b.*?\bsorry\b", re.DOTALL
)
_LAYOUT = 1


@dataclass(frozen=True)
class Theorem:
    name: str
    unfinished: bool
    is_private: bool
    levels: list[str]
    sorry_chain: list[str]
    """How the statement itself comes to rest on `sorry`, if it does."""
    definitions: list[str]
    """The problem's own definitions that the statement uses, which a prover may want to unfold."""
    predicates: list[str]
    """Those of them that are propositions with no `Decidable` instance."""


@dataclass(frozen=True)
class Challenge:
    """Compiled statements, and what a submission must do about them."""

    sources: Sources
    folder: Path
    """Holds `lib`, the compiled modules, and `source`."""
    declared: dict[str, Theorem]
    definitions: list[str]
    private_definitions: list[str]
    theorems: tuple[str, ...] = ()
    holes: tuple[str, ...] = ()
    axioms: tuple[str, ...] = STANDARD_AXIOMS
    disproofs: bool = True

    @property
    def digest(self) -> str:
        return challenge_digest(self.sources, self.theorems, self.holes, self.axioms, self.disproofs)

    @property
    def mount(self) -> Mount:
        return Mount(self.folder, "/challenge")

    def find(self, name: str, origin: str) -> Theorem:
        """Return a theorem by its full name, or by an ending that only it has."""
        parts = split_name(name)
        exact = [theorem for theorem in self.declared.values() if split_name(theorem.name) == parts]
        found = exact or [t for t in self.declared.values() if split_name(t.name)[-len(parts) :] == parts]
        if len(found) != 1:
            raise BadInput(
                f"{origin} has no single theorem named {name}. It has: {', '.join(self.declared) or 'none'}."
            )
        return found[0]

    def targeting(self, name: str | None, origin: str, axioms: tuple[str, ...] = ()) -> "Challenge":
        """Return the challenge to settle the theorem `name`, or else the only one that is left as `sorry`."""
        unfinished = [theorem.name for theorem in self.declared.values() if theorem.unfinished]
        unfinished = [each for each in unfinished if not _is_stated_disproof(each, unfinished)]
        if name is None and not unfinished:
            raise BadInput(f"{origin} has no theorem that is left as `sorry`. State one as `theorem foo : P := sorry`.")
        if name is None and len(unfinished) > 1:
            raise BadInput(
                f"{origin} leaves several theorems as `sorry`: {', '.join(unfinished)}. Name one with --theorem."
            )
        theorem = self.find(name or unfinished[0], origin)
        if _is_stated_disproof(theorem.name, list(self.declared)):
            raise BadInput(
                f"{theorem.name} is one of the two answers to {theorem.name.removesuffix('.disproof')}. Name that."
            )
        if theorem.sorry_chain:
            chain = " → ".join([theorem.name, *theorem.sorry_chain])
            raise BadInput(f"{origin}: the statement itself rests on `sorry`, so nothing can prove it: {chain}.")
        return replace(self, theorems=(theorem.name,), axioms=(*STANDARD_AXIOMS, *axioms))


def challenge_digest(
    sources: Sources,
    theorems: tuple[str, ...],
    holes: tuple[str, ...] = (),
    axioms: tuple[str, ...] = STANDARD_AXIOMS,
    disproofs: bool = True,
) -> str:
    return digest([sources.digest, theorems, holes, sorted(axioms), disproofs])


def prelude_digest() -> str:
    return digest((data_folder("lean_project") / _PRELUDE).read_bytes())


def _is_stated_disproof(name: str, unfinished: list[str]) -> bool:
    """Epoch's problem files state `foo.disproof` beside `foo`. It is a second way to answer, not a second target."""
    return name.endswith(".disproof") and name.removesuffix(".disproof") in unfinished


def challenge_sources(text: str) -> Sources:
    """Return a problem's text as module `Challenge`, with the shipped prelude if it imports that."""

    def find(path: str) -> str | None:
        if path == _PRELUDE:
            return (data_folder("lean_project") / path).read_text(encoding="utf-8")
        return text if path == "Challenge.lean" else None

    return Sources.gather("Challenge", find)


async def compile_challenge(
    sandbox: Sandbox,
    environment: Environment,
    program: Program,
    sources: Sources,
    origin: str,
    limits: CheckLimits,
    slots: asyncio.Semaphore,
) -> Challenge:
    """Compile `sources`, or find them compiled. `origin` is the file's name in messages."""
    key = digest([_LAYOUT, environment.digest, program.folder.name, sources.digest])
    folder = cache_folder() / "challenges" / key[:32]
    if not folder.is_dir():
        _refuse_unusable(environment, sources, origin)
        with scratch_folder() as draft:
            try:
                await _build(sandbox, environment, program, sources, draft, limits, slots)
            except NotAccepted as failure:
                if failure.reason is not Reason.COMPILE_ERROR:
                    raise SetupFault(f"{origin} could not be compiled. {failure}") from None
                errors = re.sub(rf"(?m)^{re.escape(sources.root_file)}:", lambda _: f"{origin}:", str(failure))
                raise BadInput(f"The statement does not compile:\n{errors}") from None
            folder.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.rename(folder)
            except OSError:
                if not folder.is_dir():  # Otherwise another process was quicker.
                    raise
    facts = json.loads((folder / "facts.json").read_bytes())
    declared = {theorem["name"]: Theorem(**theorem) for theorem in sorted(facts["theorems"], key=lambda t: t["name"])}
    return Challenge(sources, folder, declared, facts["definitions"], facts["private_definitions"])


def _refuse_unusable(environment: Environment, sources: Sources, origin: str) -> None:
    if read_header(sources.text).is_prelude:
        raise BadInput(f"{origin} starts with `prelude`. Statements must rest on Lean's own `Init`.")
    for module in sources.outside_imports():
        if not environment.provides(module):
            hint = (
                f"Build it in {environment.project}" if environment.project else "Give its Lake project with --project"
            )
            raise BadInput(f"{origin} imports {module}, which is not in the environment. {hint}.")


async def _build(
    sandbox: Sandbox,
    environment: Environment,
    program: Program,
    sources: Sources,
    draft: Path,
    limits: CheckLimits,
    slots: asyncio.Semaphore,
) -> None:
    options = {} if environment.project else {"autoImplicit": "false"}
    await compile_modules(sandbox, environment, sources, draft / "lib", options=options, limits=limits, slots=slots)
    box = environment.box([program.mount, Mount(draft / "lib", "/lib-challenge")], ["/lib-challenge"], limits.sandbox)
    described = await run(
        sandbox, box, program.argv("describe", {"module": sources.root, "local": list(sources.imports())})
    )
    if not described.ok or "theorems" not in (facts := json.loads(described.stdout)):
        raise NotAccepted(Reason.CHECKER_FAULT, f"{described.stdout}{described.stderr}{described.exceeded or ''}")
    (draft / "facts.json").write_text(described.stdout, encoding="utf-8")
    write_files(draft / "source", sources.files)
    unfinished = [theorem["name"] for theorem in facts["theorems"] if theorem["unfinished"]]
    hidden = replace(sources, files=sources.files | {sources.root_file: _hide(sources.text, unfinished)})
    # A file whose later proofs need the attributes stays as it was: a proof that then uses `sorry` is rejected.
    with scratch_folder() as second, suppress(NotAccepted):
        shutil.copytree(draft / "lib", second / "lib")
        others = sources.imports().keys() - {sources.root}
        await compile_modules(
            sandbox, environment, hidden, second / "lib", options=options, limits=limits, slots=slots, done=others
        )
        (draft / "lib").rename(second / "old")
        (second / "lib").rename(draft / "lib")


def _hide(text: str, theorems: list[str]) -> str:
    """Keep `exact?`, `simp` and `grind` from closing a goal with the unproved theorem itself."""
    if any(_is_stated_disproof(name, theorems) for name in theorems):  # The name must be free for the answer.
        theorems = [name for name in theorems if not _is_stated_disproof(name, theorems)]
        text = blank_comments(text, keep_strings=True)  # A docstring cannot be left without its theorem.
        text = _STATED_DISPROOF.sub("", text)
    for name in theorems:
        last = rf"(?:\S+\.)?«?{re.escape(split_name(name)[-1])}»?(?![\w'.!?])"
        declared = rf"@\[([^\]]*)\](?=\s*(?:(?:private|protected|public|nonrec)\s+)*(?:theorem|lemma)\s+{last})"
        for found in reversed(list(re.finditer(declared, blank_comments(text)))):
            listed = text[found.start(1) : found.end(1)].split(",")
            kept = ",".join(entry for entry in listed if not re.match(r"\s*(simp|grind)\b", entry))
            text = text[: found.start()] + (f"@[{kept}]" if kept else "") + text[found.end() :]
        text = re.sub(rf"(?m)^attribute\s*\[\s*(?:simp|grind)\b[^\],]*\]\s*{last}[ \t]*$", "", text)
    note = 'deprecated "This is the unproved statement: a proof cannot use it." (since := "")'
    return text + "".join(f"\nattribute [{note}] _root_.{join_name(split_name(name))}\n" for name in theorems)
