"""A provider: one API, with its usage reports, prices and errors."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Protocol, runtime_checkable

from harness.errors import BadInput
from harness.files import JsonObject
from harness.interfaces.messages import Completion, ProviderFault, Request
from harness.records.model import GivenPrice, ModelFile, ModelSpec
from harness.records.prices import Usage

BatchRequests = Sequence[tuple[Request, int]]
"""Each request with its output limit."""
BatchResult = Completion | ProviderFault


class Client(Protocol):
    """A connection to one model."""

    async def complete(self, request: Request, max_output: int) -> Completion:
        """Make exactly one call, with no retry. Any failure is a `ProviderFault`."""

    async def close(self) -> None: ...


@runtime_checkable
class BatchClient(Protocol):
    """A client that also has a batch API. Each batch has a token of ours, by which it can be found again.

    Each method makes its calls once. Any failure is a `ProviderFault`.
    """

    async def send_batch(self, token: str, requests: BatchRequests) -> str:
        """Return the provider's id for the batch."""

    async def find_batch(self, token: str, size: int, since: float) -> str | None:
        """Return the id of a batch that may have been sent, or None if it was not. Too early is a transient fault."""

    async def batch_results(self, token: str, batch: str, requests: BatchRequests) -> list[BatchResult] | None:
        """Return one result for each request, or None while the batch runs."""


class Provider:
    """What `--model NAME/...` leads to. A subclass says how to reach its models and how to read their bills."""

    form: str = ""
    """How its models are written, for messages."""
    agent: str | None = None
    """The agent that its models need, if they need a particular one."""
    has_batches = False
    has_unknown_cost = False
    reports_progress = True
    """Whether its client calls `Request.on_progress`, so that a silent call can be cut off."""

    def resolve(self, given: ModelFile, base_url: str | None, price: GivenPrice | None) -> ModelSpec:
        """Fill in all that the user left out, or raise `BadInput`. The two options are the command line's."""
        raise BadInput(f"{given.model} cannot be run: its provider does not say how.")

    def key(self, spec: ModelSpec) -> str:
        """Return the API key from this process's environment, or raise `BadInput` if one is needed and not set."""
        return ""

    def connect(self, spec: ModelSpec) -> Client | None:
        """Return a client, or None if there is no model to call."""
        return None

    def read_usage(self, raw: JsonObject) -> Usage | None:
        """Read a usage report. It may raise `LookupError`, `TypeError` or `ValueError` if that makes no sense."""
        return None

    def has_long_cache(self, spec: ModelSpec) -> bool:
        """Return whether its client heeds `Request.long_cache` for this model."""
        return False

    def surcharge(self, spec: ModelSpec) -> Decimal:
        """Return the most by which the provider could multiply this model's listed prices."""
        return Decimal(1)
