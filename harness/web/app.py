"""Putting the server together, and running it."""

import socket
import sys
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

import harness
from harness.errors import BadInput
from harness.services.public_view import Reader
from harness.services.refusals import Refusal
from harness.services.submissions import SubmissionQueue
from harness.web import pages
from harness.web.api import api
from harness.web.guard import Access, Guard, is_loopback

_SHORTEST_TOKEN = 12


def create_app(queue: SubmissionQueue, access: Access) -> FastAPI:
    # FastAPI's own documentation pages would load scripts from elsewhere.
    app = FastAPI(title="erdos", version=harness.__version__, docs_url=None, redoc_url=None)
    reader, static = Reader(queue.ledger), Path(__file__).with_name("static")
    for router in (
        api(queue, reader),
        pages.campaign_pages(queue, reader),
        pages.proof_pages(queue, reader),
        pages.login_pages(access),
    ):
        app.include_router(router)
    style = pages.templates().get_template("style.css").render() + "\n" + (static / "site.css").read_text()
    script = (static / "live.js").read_text()
    app.add_route("/static/site.css", lambda _: Response(style, media_type="text/css"), include_in_schema=False)
    app.add_route("/static/live.js", lambda _: Response(script, media_type="text/javascript"), include_in_schema=False)

    async def refuse(request: Request, error: Exception) -> Response:
        if isinstance(error, RequestValidationError):
            first = error.errors()[0]
            error = Refusal(422, f"{'.'.join(map(str, first['loc']))[:200]}: {first['msg']}.")
        elif isinstance(error, HTTPException):
            headers, error = error.headers or {}, Refusal(error.status_code, f"{error.detail}.")
            error.headers = dict(headers)
        assert isinstance(error, Refusal)
        return pages.refusal_response(request, error)

    for kind in (Refusal, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, refuse)
    app.add_middleware(Guard, access=access, per_minute=queue.quotas.per_minute, refuse=pages.refusal_response)
    return app


def require_token(host: str, access: Access) -> None:
    if not all(map(is_loopback, (host, *access.hosts))) and not access.token:
        raise BadInput(
            f"Serving beyond loopback needs a token. Set ERDOS_TOKEN to {_SHORTEST_TOKEN} or more random characters."
        )
    if access.token and (len(access.token) < _SHORTEST_TOKEN or not access.token.isascii()):
        raise BadInput(f"The token must be {_SHORTEST_TOKEN} or more ASCII characters.")


async def serve(queue: SubmissionQueue, access: Access, host: str, port: int) -> None:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except OSError as error:
        raise BadInput(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    with listener:
        async with queue.working():
            config = uvicorn.Config(
                create_app(queue, access), log_level="warning", lifespan="off", timeout_graceful_shutdown=5
            )
            shown = f"[{host}]" if ":" in host else host
            print(f"Serving on http://{shown}:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
            await uvicorn.Server(config).serve([listener])
