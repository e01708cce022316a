"""Each further provider, through its real SDK, against a server that enforces its rules and keeps its own bill."""

import asyncio
from decimal import Decimal

import pytest
from billing_rules import DeepSeek
from dialects import (
    DIALECTS,
    AzureOpenAI,
    BedrockClaude,
    DialectServer,
    Gemini,
    Grok,
    OpenRouter,
    Vertex,
)
from helpers import PROOF
from scripted import KEY, Turn, bash, call, fail, in_order, write

from harness.interfaces.messages import ProviderFault
from harness.interfaces.registries import PROVIDERS
from harness.providers.faults import classify
from harness.providers.spec import resolve_model

TWO_AT_ONCE = Turn(
    "Two at once.", [("bash", {"command": "echo one"}), ("bash", {"command": "echo two"})]
)
SOLVES = in_order(TWO_AT_ONCE, write(PROOF), call("submit"))


@pytest.fixture
def imitate(serve, monkeypatch):
    def start(dialect, script=SOLVES):
        for name, value in dialect.env.items():
            monkeypatch.setenv(name, value)
        return serve(script, DialectServer, dialect=dialect())

    return start


def run(lab, server, *more, **options):
    arguments = [
        "--name",
        "test",
        "--budget",
        "frontier",
        "--no-screen",
        "--yes",
        *server.arguments(),
        *more,
    ]
    return lab.erdos("run", lab.problems, *arguments, **options)


@pytest.mark.parametrize(
    "dialect",
    [DeepSeek if each.model == DeepSeek.model else each for each in DIALECTS],
    ids=lambda each: each.__name__,
)
def test_a_solve_costs_what_the_provider_billed(small, imitate, dialect):
    server = imitate(dialect)
    run(small, server)
    attempt = small.ledger.attempt("test/1")
    assert attempt.outcome == "correct"
    assert server.requests == 3
    assert attempt.spend.total == attempt.spend.settled == server.bill > 0
    assert server.seen[1].results == ["one", "two"]
    highest = {Gemini: "high", Grok: "xhigh"}.get(dialect, "max")
    assert f'"{highest}"' in str(server.seen[0].body).replace("'", '"')
    transcript = small.erdos("show", "test/1").stdout
    assert "Two at once." in transcript
    assert "<thought>" not in transcript
    assert "Let me think." in transcript or dialect.api == "openai"
    assert small.json("audit", "test", "--no-recheck")["ok"]


def test_an_agents_chat_call_goes_to_azures_v1_path(imitate):
    class AzureChat(AzureOpenAI):
        api, path = "compatible", "/openai/v1/chat/completions?api-version=v1"

    server = imitate(AzureChat, lambda _: fail(400, "invalid_request_error", "The path was right."))
    spec = resolve_model(AzureChat.model, server.url("anthropic"))
    body = {"model": spec.id, "messages": [{"role": "user", "content": "Hello."}], "stream": True}
    body |= {"max_completion_tokens": 10, "stream_options": {"include_usage": True}}

    async def ask():
        client = PROVIDERS.get("azure").connect(spec)
        try:
            await client.chat(body, read=None, on_progress=lambda: None)
        finally:
            await client.close()

    with pytest.raises(ProviderFault, match="The path was right"):
        asyncio.run(ask())


def test_unbounded_reasoning_is_reserved_in_full_or_refused(small, imitate):
    server = imitate(
        Grok, lambda seen: Turn(calls=[("bash", {"command": f"echo {seen.step}"})], output=150_000)
    )
    assert "may not bound its reasoning" in run(small, server, "--max-usd", "0.15", status=2).stderr
    assert server.requests == 0
    run(small, server, "--max-usd", "10")
    attempt = small.ledger.attempt("test/1")
    assert attempt.outcome == "cost_limit"
    assert 6 < server.bill == attempt.spend.total <= 10
    assert small.json("audit", "test")["ok"]


@pytest.mark.parametrize("model", ["compatible/grok-4.7", "xai/a-new-model"])
def test_unbounded_reasoning_needs_a_known_window(small, model):
    options = [
        "--name",
        "test",
        "--model",
        model,
        "--base-url",
        "http://127.0.0.1:1/v1",
        "--price",
        "2,6",
    ]
    assert "context_window" in small.erdos("run", small.problems, *options, status=2).stderr


def test_a_smaller_window_in_a_model_file_does_not_shrink_the_worst_case(small):
    spec = resolve_model(
        str(small.file("m.toml", 'model = "xai/grok-4.7"\ncontext_window = 50000\n'))
    )
    assert (spec.context_window) == (50_000)
    assert (spec.output_bound) == (500_000)


@pytest.mark.parametrize(
    ("raw", "cost"),
    [
        ({"cost": 0.25}, "0.25"),
        ({"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.2}}, "0.21"),
        ({}, "0.003"),
    ],
)
def test_openrouter_is_charged_what_it_reports(raw, cost):
    usage = PROVIDERS.get("openrouter").read_usage(
        {"prompt_tokens": 1000, "completion_tokens": 100} | raw
    )
    assert resolve_model(OpenRouter.model).prices.cost(usage) == Decimal(cost)


@pytest.mark.parametrize(
    ("status", "text", "kind", "limit"),
    [
        (400, "API key not valid. Please pass a valid API key.", "account", None),
        (400, "Incorrect API key provided: xa***", "account", None),
        (
            429,
            "Your team has either used all available credits or reached its monthly spending limit.",
            "account",
            None,
        ),
        (402, "Insufficient Balance", "account", None),
        (
            429,
            "RESOURCE_EXHAUSTED: check your plan and billing details. Please retry in 12.5s.",
            "transient",
            None,
        ),
        (
            400,
            "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
            "overflow",
            2**20,
        ),
        (
            400,
            "This model's maximum prompt length is 131072 but the request contains 140000 tokens.",
            "overflow",
            2**17,
        ),
        (
            429,
            "Request too large for gpt-6.2 on tokens per min (TPM): Limit 30000, Requested 45000.",
            "rejected",
            None,
        ),
        (400, "ValidationException: Input is too long for requested model.", "overflow", None),
    ],
)
def test_each_providers_refusals_are_understood(status, text, kind, limit):
    fault = classify(text, status)
    assert fault.kind == kind
    assert fault.limit == limit
    assert fault.free is True


@pytest.mark.parametrize(
    ("dialect", "unset"),
    [
        (BedrockClaude, ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]),
        (Vertex, ["VERTEX_ACCESS_TOKEN"]),
    ],
)
def test_missing_cloud_credentials_pause_the_campaign_for_free(
    small, imitate, monkeypatch, dialect, unset
):
    server = imitate(dialect)
    for name in unset:
        monkeypatch.delenv(name)
    # The SDK keeps the credentials that it has found for a region.
    monkeypatch.setenv("AWS_REGION", "us-west-2")
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(small.folder / "missing.json"))
    assert "Cannot sign in" in run(small, server, status=3).stderr
    assert server.requests == 0
    assert small.ledger.attempt("test/1").spend.total == 0


@pytest.mark.parametrize(
    ("model", "url"),
    [
        (BedrockClaude.model, "https://bedrock-runtime.eu-west-1.amazonaws.com"),
        (
            "bedrock/global.openai.gpt-6.2-sol",
            "https://bedrock-runtime.eu-west-1.amazonaws.com/openai/v1",
        ),
        ("bedrock/openai.gpt-5.5", "https://bedrock-mantle.eu-west-1.api.aws/openai/v1"),
        (Vertex.model, "https://aiplatform.googleapis.com/v1"),
    ],
)
def test_the_sdks_take_the_clouds_usual_addresses(monkeypatch, model, url):
    for name, value in {
        "AWS_REGION": "eu-west-1",
        "AWS_BEARER_TOKEN_BEDROCK": KEY,
        "ANTHROPIC_VERTEX_PROJECT_ID": "p",
    }.items():
        monkeypatch.setenv(name, value)
    spec = resolve_model(model)
    assert spec.base_url == url
    assert PROVIDERS.get(spec.provider).connect(spec)  # Making a client sends nothing.


def test_a_compatible_server_gets_back_what_only_it_understands(small, imitate):
    server = imitate(Gemini)
    schema_free = small.file(
        "budget.toml", 'max_usd = 5\nmax_time = "1h"\ntools = ["edit", "submit"]\n'
    )
    model = small.file(
        "m.toml", 'model = "compatible/gemini-4-argon"\nkey_variable = "GEMINI_API_KEY"\n'
    )
    options = [
        "--model",
        model,
        *server.arguments()[2:],
        "--price",
        "2,12",
        "--budget",
        schema_free,
    ]
    small.erdos("run", small.problems, "--name", "test", "--yes", *options)
    assert small.ledger.attempt("test/1").outcome == "correct"


def test_a_model_file_adds_fields_and_headers_and_its_secrets_stay_off_the_record(
    small, serve, monkeypatch
):
    secret = "gateway-secret-4817"
    server = serve(
        lambda seen: fail(400, message=f"Bad header {secret}.") if seen.step else bash("true")
    )
    text = """model = "compatible/local"
limit_field = "max_completion_tokens"
body = { top_k = 5, chat_template_kwargs = { enable_thinking = true } }
headers = { X-Title = "erdos" }
secret_headers = { X-Gateway-Key = "GATEWAY" }
"""
    arguments = [
        "run",
        small.problems,
        "--name",
        "test",
        "--yes",
        "--model",
        small.file("m.toml", text),
    ]
    assert "GATEWAY" in small.erdos(*arguments, *server.arguments()[2:], status=2).stderr
    monkeypatch.setenv("GATEWAY", f"Bearer {secret}")
    done = small.erdos(*arguments, *server.arguments()[2:], status=3)
    seen = server.seen[0]
    assert seen.body["top_k"] == 5
    assert seen.body["chat_template_kwargs"] == {"enable_thinking": True}
    assert "max_completion_tokens" in seen.body
    assert seen.headers["x-title"] == "erdos"
    assert (seen.headers["x-gateway-key"]) == (f"Bearer {secret}")
    registration = small.ledger.registration("test")
    assert "Bad header" in done.stderr
    assert secret not in str([done, registration.settings, registration.events, small.events()])


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("body = { n = 4 }", "could make a call cost more"),
        ('body = { prompt_cache_options = { ttl = "12h" } }', "could make a call cost more"),
        ("body = { max_tokens = 900000 }", "set by the harness"),
        ('body = { api_key = "abc" }', "looks like a secret"),
        ('headers = { Authorization = "Bearer abc" }', "secret_headers"),
        ('service_tier = "priority"', "standard service tier"),
    ],
)
def test_a_model_file_can_neither_lift_the_bound_nor_hold_a_secret(small, line, why):
    model = small.file("m.toml", f'model = "google/gemini-4-argon"\n{line}\n')
    assert (
        why
        in small.erdos("run", small.problems, "--name", "test", "--model", model, status=2).stderr
    )


def test_an_assumed_output_limit_is_lowered_until_the_server_takes_it(small, serve):
    refusal = fail(400, "invalid_request_error", "max_tokens must be less than or equal to 16384")
    server = serve(lambda seen: refusal if seen.max_output > 16_384 else SOLVES(seen))
    attempt = small.run(server)
    assert [seen.max_output for seen in server.seen] == [42_666, 21_333, 10_666, 10_666, 10_666]
    assert attempt.outcome == "correct"
    assert attempt.spend.total == server.bill
