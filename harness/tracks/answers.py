"""Recording an attempt's one response, whole and with all that it depended on."""

from dataclasses import asdict

from harness.agents.thread import Thread
from harness.files import digest
from harness.interfaces.attempt import Attempt
from harness.records.attempt_events import Answered

_SAMPLING = ("temperature", "reasoning_effort", "max_output", "service_tier")


def record_answer(attempt: Attempt, thread: Thread, response: str, **more: str) -> None:
    model = attempt.model
    answered = Answered(
        provider=model.provider,
        version=thread.version or model.id,
        sampling={key: getattr(model, key) for key in _SAMPLING} if model.prices else {},
        prompt_hash=digest([thread.system, thread.task, [asdict(tool) for tool in thread.tools]]),
        tools=[tool.name for tool in thread.tools],
    )
    texts = {"response": response} | {name: text for name, text in more.items() if text}
    attempt.append(answered, {name: text.encode(errors="replace") for name, text in texts.items()})
