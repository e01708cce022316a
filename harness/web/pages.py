"""The pages. They work without scripts; one small script keeps the live parts fresh."""

import json
from functools import cache
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, File, Form, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from jinja2 import ChoiceLoader, Environment, PackageLoader

from harness.lean.checker.submission import SOLUTION
from harness.lean.commands import likely_target
from harness.records.attempt_events import Checked
from harness.report import html
from harness.report.status import attempt_status, rows_of
from harness.report.summary import summary_of
from harness.report.transcript import last_files, passages
from harness.services import refusals
from harness.services.public_view import Reader
from harness.services.refusals import Refusal
from harness.services.submissions import SubmissionQueue
from harness.web.guard import COOKIE, Access
from harness.web.uploads import read_upload

EVENTS_A_PAGE = 150


@cache
def templates() -> Environment:
    return html.templates().overlay(
        loader=ChoiceLoader([PackageLoader("harness.web"), PackageLoader("harness.report")])
    )


def page(template: str, status_code: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(templates().get_template(template).render(values).encode(errors="replace"), status_code)


def campaign_pages(queue: SubmissionQueue, reader: Reader) -> APIRouter:
    router, ledger = APIRouter(include_in_schema=False), queue.ledger

    @router.get("/")
    def campaigns() -> Response:
        return page("campaigns.html", campaigns=[reader.status(name) for name in reader.names()])

    @router.get("/campaigns/{name}")
    def campaign(name: str) -> Response:
        found = reader.campaign(name)
        linked = {
            key: quote(f"{name}:{key}") for key, each in found.registration.public_problems.items() if each.statement
        }
        return page(
            "campaign.html",
            parts=html.report_parts(found, summary_of(found)),
            status=reader.status(name),
            linked=linked,
        )

    @router.get("/campaigns/{name}/audit")
    def audit(name: str) -> Response:
        return page("audit.html", audit=reader.audit(name), registration=ledger.registration(name))

    @router.get("/attempts/{name}/{number}")
    def attempt(name: str, number: int, part: int = 1) -> Response:
        record = reader.attempt(name, number)
        last = max(1, -(-record.length // EVENTS_A_PAGE))
        part = min(max(part, 1), last)
        events = ledger.events(record.id, start=(part - 1) * EVENTS_A_PAGE, stop=part * EVENTS_A_PAGE)
        return page(
            "attempt.html",
            attempt=attempt_status(record, *rows_of(ledger, name, [record])),
            campaign=name,
            budget=ledger.registration(name).budget,
            checks=[(event, event.seq // EVENTS_A_PAGE + 1) for event in ledger.events(record.id, Checked)[-100:]],
            passages=list(passages(ledger, events)),
            submitted=last_files(ledger, record.id) if part == last else None,
            part=part,
            last=last,
        )

    return router


def proof_pages(queue: SubmissionQueue, reader: Reader) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    def problem_page(key: str, draft: str = "", refusal: Refusal | None = None) -> Response:
        problem, is_taken = queue.problem(key)
        response = page(
            "problem.html",
            refusal.status if refusal else 200,
            key=key,
            problem=problem,
            is_taken=is_taken,
            theorem=is_taken and likely_target(problem.statement, problem.theorem),
            history=reader.history(problem),
            submissions=queue.inbox.latest(problem_hash=problem.digest),
            limits=refusals,
            draft=draft,
            refusal=refusal,
        )
        response.headers.update(refusal.headers if refusal else {})
        return response

    @router.get("/problems")
    def problems() -> Response:
        return page("problems.html", queue=queue)

    @router.get("/problems/{key:path}")
    def problem(key: str) -> Response:
        return problem_page(key)

    @router.get("/submissions")
    def submissions() -> Response:
        return page("submissions.html", submissions=queue.inbox.latest())

    @router.post("/submissions")
    def submit(
        problem: Annotated[str, Form()], text: Annotated[str, Form()] = "", file: Annotated[bytes, File()] = b""
    ) -> Response:
        try:
            if file and text.strip():
                raise Refusal(422, "Paste a proof or choose a file, but not both.")
            return RedirectResponse(
                f"/submissions/{queue.submit(problem, read_upload(file) if file else {SOLUTION: text})}", 303
            )
        except Refusal as refusal:
            return problem_page(problem, text, refusal)  # What was typed is not lost.

    @router.get("/submissions/{name}")
    def submission(name: str) -> Response:
        return page("submission.html", submission=queue.status(name))

    return router


def login_pages(access: Access) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.get("/login")
    def login() -> Response:
        return page("login.html", failed=False) if access.token else RedirectResponse("/", 303)

    @router.post("/login")
    def enter(request: Request, token: Annotated[str, Form()] = "") -> Response:
        if not access.is_token(token):
            return page("login.html", 401, failed=True)
        response = RedirectResponse("/", 303)
        response.set_cookie(
            COOKIE, access.cookie, httponly=True, samesite="strict", secure=request.url.scheme == "https"
        )
        return response

    return router


def refusal_response(request: Request, refusal: Refusal) -> Response:
    if request.scope["path"].startswith(("/api", "/openapi")):
        return Response(json.dumps({"error": str(refusal)}), refusal.status, refusal.headers, "application/json")
    response = page("refusal.html", refusal.status, refusal=refusal)
    response.headers.update(refusal.headers)
    return response
