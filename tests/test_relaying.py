"""What the proxy sends to a provider, and what an outside agent gets back."""

import json
import threading

import pytest
from dialects import BedrockClaude, DialectServer, Vertex
from outside import agent_file, run_agent, told
from scripted import PDF_TOKENS, Handler, Turn, fail, one_by_one

from harness.metering.proxy import exchange
from harness.providers.spec import resolve_model

APIS = ["anthropic", "openai", "compatible"]
OVERLOAD = {"type": "overloaded_error", "code": "server_is_overloaded", "message": "Overloaded"}
SENDS_A_PDF = """
    source = {"type": "base64", "media_type": "application/pdf", "data": "AAAA"}
    message = {"role": "user", "content": [{"type": "document", "source": source}, {"type": "text", "text": "Read."}]}
    tell([post(asking(message, max_tokens=100)) for _ in range(2)])
"""


@pytest.mark.parametrize("api", APIS)
def test_an_overload_inside_a_stream_is_retried_for_nothing_and_the_agent_never_sees_it(
    small, serve, api
):
    overload = Turn(early_error=OVERLOAD)
    server = serve(one_by_one(overload, overload, Turn("Fine."), Turn("Fine.")))
    attempt = run_agent(small, server, "tell([post(asking(stream=True)) for _ in range(2)])", api)
    ((retried, undisturbed),) = told(small)
    assert retried[0] == 200
    assert "Overloaded" not in retried[1]
    assert retried[1].count("data: ") == undisturbed[1].count("data: ")
    assert attempt.spend.total == server.bill


class OpensAndThinks(Handler):
    """The first call's stream opens, stays silent until the test says so, and then fails."""

    def send(self, turn, kind, content):
        if not turn.early_error:
            super().send(turn, kind, content)
            return
        opening, _, rest = content.partition(b"\n\n")
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(opening + b"\n\n")
        self.server.owner.may_fail.wait(120)
        self.wfile.write(rest)


def test_a_silent_stream_gets_pings_and_can_still_be_retried(small, serve, monkeypatch):
    monkeypatch.setattr(exchange, "_PING_SECONDS", 0.25)

    def script(seen):
        if seen.task == "Pinged.":
            server.may_fail.set()
        return Turn(early_error=OVERLOAD) if server.requests == 1 else Turn("Fine.")

    server = serve(script, handler=OpensAndThinks)
    server.may_fail = threading.Event()
    code = """
        response = send(asking(stream=True)).getresponse()
        first = response.readline().decode()
        post(asking("Pinged."))
        tell([first, response.read().decode()])
    """
    run_agent(small, server, code, "anthropic")
    ((first, rest),) = told(small)
    assert first == "event: ping\n"
    assert rest.count("event: message_start") == 1
    assert "event: message_stop" in rest


def whole_reply(small, serve, api):
    turn = Turn("Look.", [("bash", {"command": "ls"})])
    server = serve(one_by_one(Turn("Lost.", breaks="error"), turn))
    run_agent(small, server, "tell(json.loads(post(asking())[1]))", api)
    assert [seen.body["stream"] for seen in server.seen] == [True, True]
    return told(small)[0]


def test_a_message_is_put_together_from_a_stream(small, serve):
    message = whole_reply(small, serve, "anthropic")
    assert message["content"] == [
        {"type": "thinking", "thinking": "Let me think.", "signature": "signed"},
        {"type": "text", "text": "Look."},
        {"type": "tool_use", "id": "call_0_0", "name": "bash", "input": {"command": "ls"}},
    ]
    assert message["stop_reason"] == "tool_use"
    assert message["usage"]["output_tokens"] == 50
    assert message["usage"]["input_tokens"] > 0


def test_a_response_is_put_together_from_a_stream(small, serve):
    response = whole_reply(small, serve, "openai")
    assert [item["type"] for item in response["output"]] == [
        "reasoning",
        "message",
        "function_call",
    ]
    assert response["output"][0]["encrypted_content"] == "sealed"
    assert response["usage"]["output_tokens"] == 50


def test_a_chat_completion_is_put_together_from_a_stream(small, serve):
    completion = whole_reply(small, serve, "compatible")
    (choice,) = completion["choices"]
    function = {"name": "bash", "arguments": '{"command": "ls"}'}
    assert completion["object"] == "chat.completion"
    assert choice["message"]["content"] == "Look."
    assert choice["message"]["tool_calls"] == [
        {"id": "call_0_0", "type": "function", "function": function}
    ]
    assert choice["finish_reason"] == "tool_calls"
    assert completion["usage"]["completion_tokens"] == 50


def test_the_agents_version_of_the_api_is_kept_so_its_temperature_is_taken(small, serve):
    server = serve(lambda _: Turn("Fine."))
    code = """
        headers = {"anthropic-version": "2023-06-01", "anthropic-beta": "a-1, b-2", "x-other": "1"}
        tell(post(asking(temperature=0), headers=headers)[0])
    """
    run_agent(small, server, code, "anthropic")
    (seen,) = server.seen
    assert told(small) == [200]
    assert seen.headers["anthropic-version"] == "2023-06-01"
    assert seen.headers["anthropic-beta"] == "a-1,b-2"
    assert "x-other" not in seen.headers


def test_a_model_files_temperature_replaces_the_agents(small, serve):
    server = serve(lambda _: Turn("Fine."))
    run_agent(small, server, "tell(post(asking(temperature=0))[0])", model={"temperature": 0.5})
    assert server.seen[0].body["temperature"] == 0.5


@pytest.mark.parametrize("dialect", [BedrockClaude, Vertex])
def test_a_cloud_is_sent_only_the_beta_flags_that_it_takes(small, serve, monkeypatch, dialect):
    for name, value in dialect.env.items():
        monkeypatch.setenv(name, value)
    server = serve(lambda _: Turn("Fine."), DialectServer, dialect=dialect())
    code = """
        tell(post(asking(), headers={"anthropic-beta": "prompt-caching-scope-2026-01-05,effort-2025-11-24"})[0])
    """
    model = resolve_model(dialect.model, server.arguments()[-1])
    plan = small.plan(None)
    plan.models[0] = model.model_copy(update={"agent": str(agent_file(small, code))})
    small.run_plan(plan)
    (seen,) = server.seen
    assert told(small) == [200]
    assert "effort-2025-11-24" in seen.text + json.dumps(seen.headers)


def test_a_pdf_is_counted_once_and_its_pages_are_reserved_for(small, serve):
    server = serve(lambda _: Turn("Fine."))
    attempt = run_agent(small, server, SENDS_A_PDF, "anthropic")
    bounds = [event.body.input_bound for event in small.events("reserved")]
    assert len(bounds) == 2
    assert all(PDF_TOKENS < bound < 3 * PDF_TOKENS for bound in bounds)
    assert server.counts == 1
    assert attempt.outcome == "gave_up"
    assert attempt.spend.total == server.bill


def cannot_count(status):
    class CannotCount(Handler):
        def do_POST(self):
            if not self.path.endswith("count_tokens"):
                super().do_POST()
                return
            self.rfile.read(int(self.headers["content-length"]))
            self.send(fail(status), "application/json", b'{"error": {"message": "No count."}}')

    return CannotCount


def test_a_pdf_that_is_not_counted_is_taken_to_fill_the_window(small, serve):
    run_agent(
        small, serve(lambda _: Turn("Fine."), handler=cannot_count(404)), SENDS_A_PDF, "anthropic"
    )
    assert small.events("reserved")[0].body.input_bound > 1_000_000


def test_a_pdf_that_the_provider_cannot_read_is_refused(small, serve):
    run_agent(
        small, serve(lambda _: Turn("Fine."), handler=cannot_count(400)), SENDS_A_PDF, "anthropic"
    )
    status, text = told(small)[0][0]
    assert status == 400
    assert "cannot read a PDF" in text
    assert not small.events("reserved")


def test_the_header_that_names_codexs_form_of_request_is_passed_on(small, serve):
    server = serve(lambda _: Turn("Fine."))
    name = "x-openai-internal-codex-responses-lite"
    run_agent(small, server, f"post(asking(), headers={{{name!r}: 'true'}})", "openai")
    assert server.seen[0].headers[name] == "true"
