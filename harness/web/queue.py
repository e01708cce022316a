"""Taking proofs in and checking them in turn. The pages, the JSON API and MCP all go through this."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from harness.cores import cores
from harness.errors import BadInput, DiskFull, ErdosError
from harness.files import JsonObject, canonical, digest
from harness.lean.checker import Checker, CheckLimits, Reason, Receipt, Statement
from harness.lean.checker.campaign_settings import checker_settings
from harness.lean.checker.explaining import explain
from harness.lean.checker.receipt import NotAccepted
from harness.lean.checker.rows import id_of, samples_of
from harness.lean.checker.submission import sources_from
from harness.lean.checker.texts import Texts, check_texts
from harness.lean.starter import Starter
from harness.ledger import Ledger
from harness.ledger.inbox import Inbox
from harness.records.problem import LEAN, Problem, ProblemSet
from harness.records.secrecy import is_hidden, shown
from harness.records.setup import Setup
from harness.services.checking.bulk import Answer, check_row
from harness.web.handouts import CHALLENGE, Handout, handout_for, with_the_proof_as_solution
from harness.web.refusals import (
    MAX_BATCHES,
    MAX_FILES,
    MAX_ROWS,
    MAX_UNPACKED,
    Quotas,
    Refusal,
    not_found,
)
from harness.web.uploads import read_upload

SECONDS_FOR_A_HANDOUT = 10
_LIMITS = CheckLimits(source=MAX_UNPACKED, files=MAX_FILES)
_POLL_SECONDS = 2
_log = logging.getLogger(__name__)


class SubmissionQueue:
    def __init__(
        self, ledger: Ledger, sets: Sequence[ProblemSet], setup: Setup, quotas: Quotas
    ) -> None:
        self.ledger = ledger
        self.inbox = Inbox(ledger)
        self.setup = setup
        self.quotas = quotas
        others = [each.name for each in sets if each.track != LEAN]
        if others:
            raise BadInput(
                f"Proofs can be submitted only for statements in Lean, and {others[0]} has none."
            )
        # Nothing hidden or private gets past this line.
        self.sets = {each.name: shown(each.problems) for each in sets}
        self.descriptions = {each.name: each.description for each in sets}
        self._statements: dict[str, str] = {}
        self._handouts: dict[tuple[str, str], Future[Handout]] = {}
        self._by_key = {
            f"{name}:{p.id}": p for name, problems in self.sets.items() for p in problems
        }
        self._by_key |= {p.id: p for problems in reversed(self.sets.values()) for p in problems}
        self.checker: Checker
        """It is open while the queue is `working`."""
        self._wake = asyncio.Event()
        self._batches = 0
        self._loop: asyncio.AbstractEventLoop

    def key_of(self, set_name: str, problem: Problem) -> str:
        if self._by_key[problem.id] is problem:
            return problem.id
        return f"{set_name}:{problem.id}"

    def problem(self, key: str) -> tuple[Problem, bool]:
        """Find a problem by `ID`, `SET:ID` or `CAMPAIGN:ID`, and say whether proofs are taken for it."""
        if key in self._by_key:
            return self._by_key[key], not self._by_key[key].retired
        name, _, wanted = key.partition(":")
        if self.ledger.has_campaign(name):
            registration = self.ledger.registration(name)
            settings = registration.settings
            problem = registration.public_problems.get(wanted)
            if problem and not settings.reported and not is_hidden(problem):
                fits_our_project = settings.setup.project in (None, self.setup.project)
                return problem, settings.set.track == LEAN and fits_our_project
        raise not_found("problem")

    async def starter(self, problem: Problem) -> str:
        return Starter(await self.checker.compile(Statement.of_problem(problem))).text

    def handout(self, problem: Problem) -> Handout | None:
        """Return None if the statement does not compile here. Any thread but the loop's may call this.

        Compiling waits its turn among the checks. A TimeoutError says that it goes on, and is worth asking for again.
        """
        future = self._handouts.get(key := (problem.id, problem.statement_digest))
        if future is None:
            future = asyncio.run_coroutine_threadsafe(
                handout_for(self.checker, problem), self._loop
            )
            self._handouts[key] = future
        try:
            return future.result(SECONDS_FOR_A_HANDOUT)
        except ErdosError as fault:
            if not isinstance(fault, BadInput):  # The machine's faults may pass.
                self._handouts.pop(key, None)
            _log.warning("Cannot prepare %s: %s", problem.id, fault)
            return None

    def versions_of(self, problem: Problem) -> list[str]:
        """Return the hashes under which this very statement has had submissions, whatever was said about it then."""
        versions = self.inbox.problem_versions()
        for version, name in versions.items():
            if version not in self._statements:
                stored = json.loads(
                    self.ledger.blob(self.ledger.events(name, stop=1)[0].blobs["problem"])
                )
                self._statements[version] = Problem(**stored).statement_digest
        return [
            version for version in versions if self._statements[version] == problem.statement_digest
        ]

    def unpack(self, key: str, upload: bytes) -> dict[str, str]:
        """Return the files to submit from an upload. Any thread but the loop's may call this."""
        files = read_upload(upload)
        problem, is_taken = self.problem(key)
        if CHALLENGE not in files or not is_taken:
            return files
        handout = None
        with suppress(TimeoutError):
            handout = self.handout(problem)
        return with_the_proof_as_solution(files, problem.statement, handout)

    def submit(self, key: str, files: dict[str, str], form: str = "") -> str:
        """Put a proof on the ledger and in the queue. Any thread may call this.

        The same files from the same `form` are one submission, however often they are sent.
        """
        problem, is_taken = self.problem(key)
        if not is_taken:
            raise Refusal(422, "This server takes no proofs for that problem.")
        try:
            sources = sources_from(files, _LIMITS)
            self.ledger.database.require_space()
        except NotAccepted as refusal:
            raise Refusal(
                413 if refusal.reason is Reason.SIZE_LIMIT else 422, str(refusal)
            ) from None
        except DiskFull:
            raise Refusal(429, "The server is busy: its disk is full.", retry_after=600) from None
        if not sources.text.strip():
            raise Refusal(422, "The proof is empty.")
        blobs = {"files": canonical(sources.files), "problem": canonical(problem.public())}
        once = form and digest([form, key, sources.digest])
        name = self.inbox.add(key, problem.digest, blobs, self.quotas.queue, once)
        if name is None:
            raise Refusal(
                429,
                f"The server is busy: {self.quotas.queue} proofs are waiting. Try again soon.",
                retry_after=10,
            )
        self._loop.call_soon_threadsafe(self._wake.set)
        return name

    async def check_rows(self, rows: Sequence[JsonObject], *, certify: bool) -> list[JsonObject]:
        """Check rows that bring their own statements. Nothing of them is kept."""
        self.quotas.require_statements()
        samples = [
            (line, number, fields)
            for line, row in enumerate(rows, start=1)
            for number, fields in _numbered_samples(row)
        ]
        if len(samples) > MAX_ROWS:
            raise Refusal(
                413, f"A batch may have at most {MAX_ROWS} rows, where each sample counts as one."
            )
        if self._batches >= MAX_BATCHES:
            raise Refusal(
                429,
                f"The server is busy with {MAX_BATCHES} batches. Try again soon.",
                retry_after=10,
            )
        turns = asyncio.Semaphore(cores())

        async def check(texts: Texts) -> Receipt:
            return await check_texts(
                self.checker, replace(texts, widens_the_view=False), certify=certify
            )

        async def answer(line: int, sample: int | None, row: JsonObject) -> JsonObject:
            async with turns:
                # The queue's own submissions then wait for no more than one row of each batch.
                return Answer(
                    line, id_of(row), await check_row(row, check), sample=sample
                ).to_json()

        self._batches += 1
        try:
            return await asyncio.gather(*(answer(*each) for each in samples))
        finally:
            self._batches -= 1

    def status(self, name: str) -> JsonObject:
        if not name.isascii() or not name.isprintable() or (found := self.inbox.find(name)) is None:
            raise not_found("submission")
        blobs = {
            key: json.loads(self.ledger.blob(value))
            for e in self.ledger.events(name)
            for key, value in e.blobs.items()
        }
        receipt = Receipt.from_json(blobs["receipt"]) if "receipt" in blobs else None
        return {
            "id": name,
            "problem": found.problem,
            "submitted_at": found.created,
            "state": "done" if receipt else found.state if found.state == "queued" else "checking",
            "verdict": receipt and receipt.verdict,
            "caveats": receipt.caveats if receipt and receipt.certified else [],
            "receipt": receipt and receipt.to_json(),
            "files": blobs["files"],
            "statement": blobs["problem"]["statement"],
            "hash": found.head,
        }

    @asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        """Check what is waiting, from before a restart too, until the block ends."""
        limits = replace(_LIMITS, seconds=self.quotas.seconds)
        self.checker = await Checker.open(
            checker_settings(self.setup, limits, self._by_key.values())
        )
        for note in self.checker.notes:
            _log.warning(note)
        self._loop = asyncio.get_running_loop()
        workers = [asyncio.create_task(self._work()) for _ in range(cores())]
        try:
            yield
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)
            self.checker.close()

    async def _work(self) -> None:
        while True:
            try:
                self._wake.clear()
                while name := self.inbox.take(2 * self.quotas.seconds + 600):
                    try:
                        receipt = await self._check(name)
                        self.inbox.answer(name, receipt.verdict, canonical(receipt.to_json()))
                    except BaseException:
                        self.inbox.put_back(name)
                        raise
            except ErdosError as fault:
                _log.warning("The queue is waiting: %s", fault)
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await self._wake.wait()

    async def _check(self, name: str) -> Receipt:
        blobs = {
            key: json.loads(self.ledger.blob(value))
            for key, value in self.ledger.events(name)[0].blobs.items()
        }
        try:
            statement = Statement.of_problem(Problem(**blobs["problem"]))
            receipt = await self.checker.check(
                statement, lambda: sources_from(blobs["files"], _LIMITS)
            )
            if receipt.verdict.passed_the_kernel:
                challenge = await self.checker.compile(statement)
                receipt.meaning = await explain(
                    self.checker.view_of(statement), challenge, names={}
                )
            return receipt
        except Exception as error:  # One submission must never stop the queue.
            _log.exception("Could not check %s", name)
            if isinstance(error, BadInput):
                cause = "The problem's statement does not compile here"
            else:
                cause = "The checker failed"
            return Receipt(
                reason=Reason.CHECKER_FAULT, message=f"{cause}. The server's log says more."
            )


def _numbered_samples(row: JsonObject) -> list[tuple[int | None, JsonObject]]:
    samples = samples_of(row)
    if samples is None:
        return [(None, row)]
    return list(enumerate(samples, start=1))
