"""Checking a file of rows, each with its own statement. Rows are read as they are needed, and answered as they end."""

import asyncio
import json
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import aclosing, closing
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Any

import harness
from harness.cores import cores
from harness.errors import BadInput
from harness.files import JsonObject, cache_folder, digest, require_space
from harness.lean.checker.receipt import Receipt
from harness.lean.checker.row_files import Row, read_rows
from harness.lean.checker.rows import id_of, samples_of, texts_of
from harness.lean.checker.texts import Texts, check_texts, unusable
from harness.services.checking.bulk_record import BulkRecord
from harness.services.checking.submissions import CheckOptions, open_for_texts

Check = Callable[[Texts], Awaitable[Receipt]]


@dataclass(frozen=True)
class Answer:
    line: int
    id: str | int | None
    receipt: Receipt
    bytes_read: int = 0
    is_from_before: bool = False
    """Whether the receipt was kept from an interrupted run, and the row was not checked again."""
    sample: int | None = None
    """The proof's place in the row's list of proofs, from 1."""

    def to_json(self) -> JsonObject:
        sample = {} if self.sample is None else {"sample": self.sample}
        return {"id": self.id, "line": self.line, **sample, **self.receipt.to_json()}


@dataclass(frozen=True)
class _Sample:
    """A row with one proof."""

    row: Row
    number: int | None = None


async def check_row(row: object, check: Check, header: str = "") -> Receipt:
    try:
        if not isinstance(row, dict):
            raise BadInput("Each row must be a JSON object, on a line of its own.")
        # A long row must not stall the others' clocks.
        texts = await asyncio.to_thread(texts_of, row, header)
    except BadInput as error:
        return unusable(str(error))
    return await check(texts)


async def check_result_file(
    path: Path, options: CheckOptions, ray: str | None = None, header: str = ""
) -> AsyncGenerator[Answer, None]:
    """Yield an answer for each proof. Those that an interrupted run of this file had decided are not checked again.

    `header` is the text that stands before each statement whose row has no header of its own.
    """
    if not path.exists():
        raise BadInput(f"There is no file {path}.")
    with closing(await open_for_texts(options)) as here:
        check: Check = partial(check_texts, here, certify=options.certify)
        # Rows that wait for one statement, or for one scan of the library, hold no core.
        at_once = 16 * cores()
        if ray:
            from harness.services.checking.bulk_on_ray import RowsOnRay

            cluster = RowsOnRay(ray, options, here.environment.digest)
            check = cluster.check
            at_once = 2 * cluster.cores
        checker = [harness.__version__, here.environment.view_digest, here.program.folder.name]
        settings = [
            options.certify,
            options.certify_with,
            options.expose,
            asdict(options.limits),
            header,
        ]
        record = BulkRecord.open(digest([str(path.resolve()), checker, settings]))

        async def answer(sample: _Sample) -> Answer:
            return await _answer(sample, check, header, record)

        async with aclosing(_answers(_samples(path), answer, at_once)) as answers:
            async for each in answers:
                yield each
        record.remove()


def _samples(path: Path) -> Iterator[_Sample]:
    for row in read_rows(path):
        samples = None if isinstance(row.fields, BadInput) else samples_of(row.fields)
        if samples is None:
            yield _Sample(row)
        for number, fields in enumerate(samples or [], start=1):
            yield _Sample(replace(row, fields=fields), number)


async def _answer(sample: _Sample, check: Check, header: str, record: BulkRecord) -> Answer:
    row = sample.row
    if isinstance(row.fields, BadInput):
        return Answer(row.number, None, unusable(str(row.fields)), row.bytes_read)
    key = digest([row.number, sample.number, json.dumps(row.fields)])
    receipt = record.find(key)
    is_from_before = receipt is not None
    if receipt is None:
        receipt = await check_row(row.fields, check, header)
        cache_folder().mkdir(parents=True, exist_ok=True)
        require_space(cache_folder())  # A full disk would look like the row's fault.
        record.add(key, receipt)
    return Answer(
        row.number, id_of(row.fields), receipt, row.bytes_read, is_from_before, sample.number
    )


async def _answers(
    samples: Iterator[_Sample],
    answer: Callable[[_Sample], Coroutine[Any, Any, Answer]],
    at_once: int,
) -> AsyncGenerator[Answer, None]:
    running: set[asyncio.Task[Answer]] = set()
    reading: asyncio.Future[_Sample | None] | None = None
    has_more = True
    try:
        while has_more or running:
            if has_more and not reading and len(running) < at_once:
                reading = _read_in_a_thread(samples)
            awaited: list[asyncio.Future[Any]] = [*running, reading] if reading else [*running]
            await asyncio.wait(awaited, return_when=asyncio.FIRST_COMPLETED)
            if reading and reading.done():
                sample = reading.result()
                reading = None
                has_more = sample is not None
                if sample:
                    running.add(asyncio.create_task(answer(sample)))
            finished = {task for task in running if task.done()}
            running -= finished
            for each in sorted(
                (task.result() for task in finished), key=lambda each: (each.line, each.sample or 0)
            ):
                yield each
    finally:
        if reading:
            reading.cancel()
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)


def _read_in_a_thread(samples: Iterator[_Sample]) -> asyncio.Future[_Sample | None]:
    """Read the next sample in a daemon thread.

    A pipe may be silent for a long time. That must hold up neither the rows that are being checked, nor an exit.
    """
    sample: Future[_Sample | None] = Future()
    sample.set_running_or_notify_cancel()

    def read() -> None:
        try:
            sample.set_result(next(samples, None))
        except Exception as error:
            sample.set_exception(error)

    Thread(target=read, daemon=True).start()
    return asyncio.wrap_future(sample)
