"""Checking statements and proofs that come as texts, in any number, from anyone.

Such a statement is a stranger's code just as its proof is. It is compiled in a folder of this process's own, which only
its proofs see, and nothing that other checks share is made from it.
"""

import asyncio
from collections import OrderedDict
from collections.abc import AsyncIterator, Mapping
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, field

from harness.errors import BadInput, ErdosError
from harness.files import scratch_folder
from harness.lean.checker.challenge import Challenge, challenge_sources
from harness.lean.checker.check import Checker
from harness.lean.checker.receipt import NotAccepted, Reason, Receipt
from harness.lean.checker.statements import StatementCompiler
from harness.lean.checker.submission import SOLUTION, sources_from
from harness.lean.source import Sources
from harness.text_files import decode_text
from harness.units import show_size

_MOST_STATEMENTS = 64
"""So many compiled statements are kept for further proofs."""
_LONGEST_STATEMENT = 2**20
_ORIGIN = "Challenge.lean"


@dataclass(frozen=True)
class Texts:
    statement: str
    proof: str
    theorem: str | None = None
    helpers: Mapping[str, str] = field(default_factory=dict)
    """Further modules of the proof, by path."""
    axioms: tuple[str, ...] = ()


@dataclass
class _Compiled:
    held: ExitStack = field(default_factory=ExitStack)
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    result: Challenge | BadInput | None = None
    users: int = 0


class TextChecker:
    def __init__(self, checker: Checker, *, certify: bool) -> None:
        self.checker, self._certify = checker, certify
        self._statements: OrderedDict[tuple[str, bool], _Compiled] = OrderedDict()

    async def check(self, texts: Texts) -> Receipt:
        """Whatever the texts hold or do, the answer is a receipt. Only a fault of the machine raises `SetupFault`."""
        checker = self.checker

        def read_proof() -> Sources:
            return sources_from({**texts.helpers, SOLUTION: texts.proof}, checker.limits)

        try:
            try:
                is_imported = "Challenge" in read_proof().outside_imports()
            except NotAccepted:
                is_imported = False  # The check will say why.
            async with self._statement(texts.statement, is_imported) as compiled:
                challenge = compiled.targeting(texts.theorem, _ORIGIN, texts.axioms)
                async with checker.slots:
                    receipt = await checker.check(challenge, read_proof, certify=self._certify)
        except BadInput as error:
            receipt = unusable(str(error))
        except (ErdosError, OSError, ValueError, LookupError, TypeError) as error:  # A statement can spoil any answer.
            receipt = Receipt(reason=Reason.CHECKER_FAULT, message=str(error)[:2000])
        if not receipt.verdict.accepted:  # A library that has gone would look like each row's fault.
            checker.environment.box([checker.program.mount], [], checker.limits.sandbox).require_mounts()
        return receipt

    def close(self) -> None:
        while self._statements:
            self._statements.popitem()[1].held.close()

    @asynccontextmanager
    async def _statement(self, text: str, is_imported: bool) -> AsyncIterator[Challenge]:
        if len(text) > _LONGEST_STATEMENT:
            raise BadInput(f"The statement is over the limit of {show_size(_LONGEST_STATEMENT)}.")
        key = (decode_text(text.encode(errors="replace")), is_imported)
        compiled = self._statements.setdefault(key, _Compiled())
        self._statements.move_to_end(key)
        compiled.users += 1
        try:
            async with compiled.turn:
                compiled.result = compiled.result or await self._compile(*key, compiled.held)
            if isinstance(compiled.result, BadInput):
                raise BadInput(str(compiled.result))
            yield compiled.result
        finally:
            compiled.users -= 1
            idle = [each for each, value in self._statements.items() if not value.users]
            for each in idle[:-_MOST_STATEMENTS]:
                self._statements.pop(each).held.close()

    async def _compile(self, text: str, is_imported: bool, held: ExitStack) -> Challenge | BadInput:
        checker = self.checker
        held.close()  # An earlier try may have met a limit.
        compiler = StatementCompiler(checker.warm, checker.limits, checker.slots, challenge_sources(text), _ORIGIN)
        try:
            async with checker.slots:
                return await compiler.untrusted(held.enter_context(scratch_folder()), is_imported=is_imported)
        except BadInput as error:
            return error


def unusable(why: str) -> Receipt:
    return Receipt(reason=Reason.BAD_INPUT, message=why)
