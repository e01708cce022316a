"""Asking a model for one JSON object about material that must stay data."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from harness.agent.attempt import Attempt
from harness.agent.loop import Agent
from harness.budget import Ended, Ending
from harness.ledger import Outcome
from harness.models import Stop
from harness.models.protocol import clean

TRIES = 3
F = TypeVar("F", bound=BaseModel)


@dataclass(frozen=True)
class Consultation:
    attempt: Attempt
    material: dict[str, Any]

    async def ask(self, prompt: str, form: type[F]) -> F:
        """Each try is a conversation of its own, so it resumes."""
        prompts = self.attempt.prompts
        task = json.dumps(self.material, indent=1, ensure_ascii=False)  # No text in it can close its own quotes.
        for number in range(1, TRIES + 1):
            system = "\n\n".join([prompts[prompt], prompts["only_data"], *[prompts["again"]] * (number > 1)])
            reply = await Agent(self.attempt, None, [], f"{prompt}-{number}").run(system, task, until_text=True)
            if isinstance(reply, Ending):
                raise Ended(reply.outcome, reply.message)
            if reply.stop is Stop.END and (found := read_form(reply.text, form, self.material)):
                return found
        raise Ended(Outcome.UNREADABLE, f"{TRIES} replies in a row were not the JSON that was asked for.")


def read_form(reply: str, form: type[F], material: dict[str, Any]) -> F | None:
    """The reply's one object of that form. One that the material holds too was quoted, not said."""
    planted = [each for text in material.values() if isinstance(text, str) for each in _objects(text)]
    found = []
    for candidate in _objects(reply):
        if candidate not in planted:
            with suppress(ValidationError):
                found.append(form.model_validate(clean(candidate)))
    return found[0] if found and all(each == found[0] for each in found) else None


def _objects(text: str) -> Iterator[Any]:
    decoder, at = json.JSONDecoder(strict=False), 0
    while (at := text.find("{", at)) >= 0:
        try:
            if not text[at + 1 : at + 200].lstrip().startswith('"'):
                raise ValueError
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError):
            at += 1
        else:
            yield value
