"""Events. Each is stored as JSON in a hash chain, and is read as the typed body that its kind names."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from functools import cache, cached_property
from typing import Annotated, Any, ClassVar, Generic, TypeVar, cast

from pydantic import BaseModel, ConfigDict

from harness.files import JsonObject, canonical, digest

_IS_A_BLOB = object()

Blob = Annotated[str, _IS_A_BLOB]
"""The hash of something long, or "" if the event has none. A writer passes the content under the field's name."""

_BODIES: dict[str, type["Body"]] = {}


class Body(BaseModel):
    """What an event says. A subclass that sets `KIND` is the body of that kind of event."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    KIND: ClassVar[str] = ""
    OMITS_DEFAULTS: ClassVar[bool] = False
    """Whether a field that has its default is left out of the stored form, even if the writer gave it."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "KIND" in vars(cls):
            _BODIES[cls.KIND] = cls

    def to_data(self) -> JsonObject:
        return self.model_dump(exclude_unset=True, exclude_defaults=self.OMITS_DEFAULTS)


class Unknown(Body):
    """An event of a kind that a later release added."""


@cache
def _bodies() -> Mapping[str, type[Body]]:
    """Return each kind's body. A kind is known once its body is defined, and these modules define them all."""
    from harness.records import attempt_events, campaign_events, reviews, stamps  # noqa: F401

    return _BODIES


B = TypeVar("B", bound=Body, covariant=True)
Wanted = TypeVar("Wanted", bound=Body)


def now_ms() -> int:
    return time.time_ns() // 10**6


@dataclass(frozen=True)
class Event(Generic[B]):
    """One small fact, as it is stored. Read it through `body`. Hashes are taken over `data`, never over a body."""

    chain: str
    """A campaign's name, an attempt's id, or a submission's."""
    seq: int
    kind: str
    at: int
    data: JsonObject
    blobs: dict[str, str]
    hash: str = ""

    @cached_property
    def body(self) -> B:
        """Raises `ValueError` if the stored fields are not those of its kind."""
        body = _bodies().get(self.kind, Unknown)
        return cast(B, body.model_validate(_fields_of(body, self.data, self.blobs)))

    def hash_after(self, previous: str) -> str:
        """A campaign's chain starts after the empty string, and an attempt's after `Registration.start_of_attempts`."""
        return digest(self.hashed_bytes(previous))

    def hashed_bytes(self, previous: str) -> bytes:
        return canonical(
            [previous, self.chain, self.seq, self.kind, self.at, self.data, self.blobs]
        )

    def to_json(self) -> JsonObject:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def _fields_of(body: type[Body], data: JsonObject, blobs: Mapping[str, str]) -> JsonObject:
    """A blob's hash is taken only from `blobs`, since those are what an audit holds to their content."""
    names = _blob_names(body)
    return {name: value for name, value in data.items() if name not in names} | {
        name: key for name, key in blobs.items() if name in names
    }


@cache
def _blob_names(body: type[Body]) -> frozenset[str]:
    return frozenset(
        name for name, field in body.model_fields.items() if _IS_A_BLOB in field.metadata
    )


def kinds_of(*bodies: type[Body]) -> list[str]:
    """Return the stored names of these kinds of event, and of the kinds below them."""
    return [kind for kind, body in _bodies().items() if issubclass(body, bodies)]


def of_kind(events: Iterable[Event[Any]], *bodies: type[Wanted]) -> list[Event[Wanted]]:
    kinds = kinds_of(*bodies)
    return [event for event in events if event.kind in kinds]
