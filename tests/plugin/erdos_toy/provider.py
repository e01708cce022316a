"""A provider whose model has its tool reverse the task, and then repeats the result. Each call costs a cent."""

import json
import os

from harness.interfaces.messages import Completion, Fault, ProviderFault, Reply, ToolCall, ToolResult
from harness.interfaces.provider import Provider
from harness.records.model import GivenPrice, ModelSpec
from harness.records.prices import Usage


class Parrot(Provider):
    form = "parrot/ID"
    reports_progress = False

    def resolve(self, given, base_url, price):
        prices = GivenPrice(input=0, output=1000).prices((1, 1), given.service_tier)
        return ModelSpec(
            model=given.model, name=given.model, agent=given.agent, max_output=10, context_window=10**6, prices=prices
        )

    def connect(self, spec):
        return _Client()

    def read_usage(self, raw):
        return Usage(input=raw["heard"], output=raw["spoken"])


class _Client:
    async def complete(self, request, max_output):
        last, usage = request.entries[-1], {"heard": 1, "spoken": max_output}
        if not isinstance(last, ToolResult):
            return Completion(Reply("", (ToolCall("1", "reverse", json.dumps({"text": last.text})),)), usage)
        if os.environ.get("PARROT_IS_HUNGRY"):
            raise ProviderFault(Fault.ACCOUNT, "The parrot wants a cracker.", free=True)
        return Completion(Reply(last.text), usage)

    async def close(self):
        pass


PROVIDER = Parrot()
