"""The proxy's routes, on a socket that only its attempt's sandbox can reach. Each call goes through the meter."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial

from aiohttp import web

from harness.files import JsonObject
from harness.interfaces.attempt import LastCall, Traffic
from harness.interfaces.endings import Ended
from harness.interfaces.messages import Api, ProviderFault, Request
from harness.interfaces.registries import PROVIDERS
from harness.metering.calls import Call, HungUp
from harness.metering.clocks import Clocks
from harness.metering.meter import Meter
from harness.metering.proxy.admission import Admitted, admit, admit_headers
from harness.metering.proxy.conversations import Conversations, CutRequest
from harness.metering.proxy.documents import Documents
from harness.metering.proxy.exchange import Exchange
from harness.metering.proxy.parts import NotAdmitted
from harness.metering.proxy.wire import Failure, model_entry
from harness.providers.relaying import Relayed
from harness.records.outcomes import Outcome
from harness.sandbox.host_socket import HostSocket, host_socket

MAX_REQUEST = 32 * 2**20
MOST_REQUESTS = 16
"""The most requests that are handled at once. Further ones wait, unread, until one of these is answered."""
_MOST_CONNECTIONS = 256
_MOST_REFUSALS_RECORDED = 50
_CALLS = {"/messages": Api.MESSAGES, "/responses": Api.RESPONSES, "/chat/completions": Api.CHAT}
_COUNTS = {"/messages/count_tokens": Api.MESSAGES, "/responses/input_tokens": Api.RESPONSES}
_QUIET = logging.Logger("proxy", logging.CRITICAL)
"""An agent's malformed HTTP is answered, and is nothing for the runner's terminal."""


@asynccontextmanager
async def open_proxy(
    meters: Sequence[Meter],
    clocks: Clocks,
    conversations: Conversations,
    on_refusal: Callable[[str], object],
) -> AsyncIterator["Proxy"]:
    """Calls in flight are paid for, so leaving the block waits for them, unless it is cancelled."""
    with host_socket("/opt/erdos-proxy") as socket:
        proxy = Proxy(socket, meters, clocks, conversations, on_refusal)
        http = web.Server(proxy.handle, access_log=None, logger=_QUIET, auto_decompress=False)

        def connection() -> asyncio.Protocol:
            if len(http.connections) < _MOST_CONNECTIONS:
                return http()
            return _TurnedAway()

        server = await asyncio.get_running_loop().create_server(
            connection, sock=socket.listener.dup()
        )
        try:
            yield proxy
        except asyncio.CancelledError:
            proxy.cut_off()
            raise
        finally:
            server.close()
            try:
                await proxy.finish()
            finally:
                await http.shutdown(0.1)


class _TurnedAway(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        transport.close()


class Proxy:
    """This is the `Endpoint` that an agent is given."""

    def __init__(
        self,
        socket: HostSocket,
        meters: Sequence[Meter],
        clocks: Clocks,
        conversations: Conversations,
        on_refusal: Callable[[str], object],
    ) -> None:
        self.socket = socket
        self.traffic = Traffic()
        self.on_request: Callable[[], None] = lambda: None
        self.stopped: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()
        self._meters = meters
        self._clocks = clocks
        self._conversations = conversations
        self._on_refusal = on_refusal
        self._places = asyncio.Semaphore(MOST_REQUESTS)
        self._counting = asyncio.Lock()
        self._documents = Documents()
        self._calls: dict[asyncio.Task[Failure | None], Exchange] = {}
        self._refusals: set[str] = set()
        self._between_calls = ExitStack()

    def stop(self, why: Exception) -> None:
        if not self.stopped.done():
            self.stopped.set_result(why)
        for exchange in self._calls.values():
            exchange.is_wanted = False

    def cut_off(self) -> None:
        for call in self._calls:
            call.cancel()

    async def finish(self) -> None:
        self.stop(HungUp())
        for call, exchange in self._calls.items():
            if not exchange.is_in_flight:
                call.cancel()
        await asyncio.gather(*self._calls, return_exceptions=True)
        self._between_calls.close()

    async def handle(self, http: web.BaseRequest) -> web.StreamResponse:
        path = http.path.removeprefix("/v1")
        api = (_CALLS | _COUNTS).get(path) or (
            Api.MESSAGES if "anthropic-version" in http.headers else Api.CHAT
        )
        if http.method == "GET" and (listing := self._models(path)):
            return listing
        if http.method != "POST" or path not in _CALLS | _COUNTS:
            return self._refuse(
                api, 404, f"{http.method[:10]} {http.path[:100]!a} is not served here."
            )
        async with self._places:
            try:
                return await self._serve(http, api, is_a_count=path in _COUNTS)
            except web.HTTPRequestEntityTooLarge:
                status = 413
                message = f"A request may have up to {MAX_REQUEST // 2**20} MB."
            except NotAdmitted as refusal:
                status = 400
                message = str(refusal)
            if path in _CALLS:
                self.traffic.last_call = LastCall.NOT_ADMITTED
            return self._refuse(api, status, message)

    async def _serve(
        self, http: web.BaseRequest, api: Api, *, is_a_count: bool
    ) -> web.StreamResponse:
        content = await http.clone(client_max_size=MAX_REQUEST).read()
        if len(content) < 2**20:
            admitted, cut = _read(api, content)
        else:  # Parsing a large request would hold up the event loop.
            admitted, cut = await asyncio.to_thread(_read, api, content)
        headers = admit_headers(api, http.headers)
        meter = self._meter_for(api, admitted)
        count = partial(self._count, meter, api, headers)
        if admitted.pdfs and not is_a_count:
            pages = await self._documents.bound(admitted.pdfs, meter.spec, count)
            admitted = replace(admitted, input_bound=admitted.input_bound + pages)
        if self.stopped.done():
            return Failure.of(self.stopped.result()).response(api)
        if is_a_count:
            try:
                return web.json_response(await count(admitted.body))
            except ProviderFault as fault:
                return Failure.of(fault).response(api)
        exchange = Exchange(http, admitted, headers, cut, self._conversations)
        call = asyncio.create_task(self._call(meter, exchange, admitted.input_bound))
        self._calls[call] = exchange
        call.add_done_callback(self._calls.pop)
        response = await exchange.answer(call)
        # An agent that hangs up keeps its place until the call is settled.
        await asyncio.wait([call])
        return response

    def _models(self, path: str) -> web.Response | None:
        entries = [model_entry(meter.spec) for meter in self._meters]
        if path == "/models":
            ends = {"first_id": entries[0]["id"], "last_id": entries[-1]["id"]}
            return web.json_response({"object": "list", "data": entries, "has_more": False, **ends})
        return next(
            (web.json_response(entry) for entry in entries if path == f"/models/{entry['id']}"),
            None,
        )

    def _meter_for(self, api: Api, admitted: Admitted) -> Meter:
        wanted = admitted.body.get("model")
        meter = next(
            (each for each in self._meters if wanted in (each.spec.id, each.spec.model)), None
        )
        if meter is None:
            known = " and ".join(each.spec.id for each in self._meters)
            raise NotAdmitted(
                f"The model {ascii(wanted)[:100]} is not registered for this attempt. It has {known}."
            )
        if api not in (apis := PROVIDERS.get(meter.spec.provider).apis(meter.spec)):
            raise NotAdmitted(
                f"{meter.spec.id} does not speak this API, and nothing is translated. Use {apis[0]}."
            )
        return meter

    def _refuse(self, api: Api, status: int, message: str) -> web.Response:
        self.traffic.last_refusal = message
        if (
            message not in self._refusals
            and len(self._refusals) < _MOST_REFUSALS_RECORDED
            and not self.stopped.done()
        ):
            self._refusals.add(message)
            try:
                self._on_refusal(message)
            except Exception as fault:
                self.stop(fault)
        return Failure(status, "refused_by_the_harness", message).response(api)

    async def _count(
        self, meter: Meter, api: Api, headers: Mapping[str, str], body: JsonObject
    ) -> JsonObject:
        async with self._counting:
            return await Relayed(api, body, headers).count_tokens(meter.client, meter.spec)

    async def _call(self, meter: Meter, exchange: Exchange, input_bound: int) -> Failure | None:
        call = Call(Request("", (), input_bound=input_bound), exchange.thread, relay=exchange)
        try:
            with self._clocks.for_the_program():
                self.on_request()
                self._between_calls.close()
                reply = (await meter.call(call)).reply
            self._between_calls.close()
            for made in reply.calls[:1]:
                self._between_calls.enter_context(
                    self._clocks.doing(f"running {made.name}: {made.arguments}")
                )
        except HungUp as error:
            return Failure.of(self.stopped.result() if self.stopped.done() else error)
        except ProviderFault as fault:
            self.traffic.note_fault(call.thread, fault)
            return Failure.of(fault)
        except Exception as error:  # A limit, a pause or a fault of the machine.
            if isinstance(error, Ended) and error.ending.outcome is Outcome.REFUSED:
                # It is this conversation that is refused, and the program may go on with another.
                self.traffic.note_refusal(call.thread)
                return Failure(400, "invalid_prompt", str(error))
            self.stop(error)
            return Failure.of(error)
        self.traffic.note_reply(
            call.thread, reply.stop, was_limit_lowered=exchange.was_limit_lowered
        )
        return None


def _read(api: Api, content: bytes) -> tuple[Admitted, CutRequest]:
    admitted = admit(api, content)
    return admitted, CutRequest.of(api, admitted)
