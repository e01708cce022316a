"""Making a client for a model. Each SDK takes seconds to import, so only the one that is needed is."""

from harness.models.protocol import Model
from harness.models.spec import ModelSpec


def connect(spec: ModelSpec) -> Model:
    if spec.api == "command":
        from harness.models.command import CommandModel

        return CommandModel(spec)
    if spec.api == "anthropic":
        from harness.models.anthropic import AnthropicModel

        return AnthropicModel(spec)
    if spec.api == "openai":
        from harness.models.responses import ResponsesModel

        return ResponsesModel(spec)
    from harness.models.chat import ChatModel

    return ChatModel(spec)
