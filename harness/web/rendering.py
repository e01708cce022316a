"""What the pages share. They work without scripts; one small script keeps the live parts fresh."""

import json
import re
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Query, Request
from fastapi.responses import HTMLResponse, Response
from jinja2 import ChoiceLoader, Environment, PackageLoader

from harness.report.render import html
from harness.report.render.status import activity_in_words, pace_in_words
from harness.web.refusals import Refusal

T = TypeVar("T")

ROWS_A_PAGE = 100
_JSON_ROUTES = ("/api", "/openapi", "/health", "/verify", "/one_pass_verify_batch")
PageNumber = Annotated[int, Query(alias="page", ge=1, le=10**6)]
Filter = Annotated[str, Query(max_length=500)]
is_logged_in: ContextVar[bool] = ContextVar("is_logged_in", default=False)


@cache
def templates() -> Environment:
    loader = ChoiceLoader([PackageLoader("harness.web"), PackageLoader("harness.report")])
    environment = html.templates().overlay(loader=loader)
    environment.globals.update(
        is_logged_in=is_logged_in.get, activity=activity_in_words, pace=pace_in_words
    )
    return environment


def fragment(template: str, /, **values: Any) -> str:
    return templates().get_template(template).render(values)


def page(template: str, status_code: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(fragment(template, **values).encode(errors="replace"), status_code)


def update(
    *,
    cursor: object,
    is_live: bool,
    title: str,
    parts: dict[str, str],
    added: dict[str, str] | None = None,
) -> Response:
    """Return what live.js applies: the new insides of some elements by their ids, and what is added to others."""
    fields = {
        "cursor": str(cursor),
        "is_live": is_live,
        "title": f"{title} · erdos",
        "parts": parts,
        "added": added or {},
    }
    return Response(json.dumps(fields), media_type="application/json")


@dataclass(frozen=True)
class Paged(Generic[T]):
    items: Sequence[T]
    number: int
    has_more: bool

    @classmethod
    def of(cls, everything: Sequence[T], number: int) -> "Paged[T]":
        return cls.starting_with(everything[(number - 1) * ROWS_A_PAGE :], number)

    @classmethod
    def starting_with(cls, rest: Sequence[T], number: int) -> "Paged[T]":
        return cls(rest[:ROWS_A_PAGE], number, len(rest) > ROWS_A_PAGE)


def matches(wanted: str, *texts: object, state: str = "") -> bool:
    """Each word must occur in the texts, or begin a word of the state, so that "proved" does not find "disproved".

    A number must occur whole, so that 17 does not find problem 175.
    """
    whole = " ".join(map(str, texts)).casefold().replace("_", " ")
    state_words = f" {state}".replace("_", " ")
    words = wanted.casefold().replace("_", " ").split()
    return all(_occurs(word, whole) or f" {word}" in state_words for word in words)


def _occurs(word: str, text: str) -> bool:
    if word.removeprefix("#").isdecimal():
        return bool(re.search(rf"(?<!\d){word}(?!\d)", text))
    return word in text


def refusal_response(request: Request, refusal: Refusal) -> Response:
    if request.scope["path"].startswith(_JSON_ROUTES):
        return Response(
            json.dumps({"error": str(refusal)}), refusal.status, refusal.headers, "application/json"
        )
    response = page("refusal.html", refusal.status, refusal=refusal)
    response.headers.update(refusal.headers)
    return response
