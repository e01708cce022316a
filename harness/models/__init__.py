"""Language models behind one small protocol, and what their calls cost."""

from harness.models.protocol import (
    Completion,
    Entry,
    Fault,
    Model,
    ProviderFault,
    Reply,
    Request,
    Said,
    Stop,
    Tool,
    ToolCall,
    ToolResult,
)
from harness.models.spec import ModelSpec

__all__ = [
    "Completion",
    "Entry",
    "Fault",
    "Model",
    "ModelSpec",
    "ProviderFault",
    "Reply",
    "Request",
    "Said",
    "Stop",
    "Tool",
    "ToolCall",
    "ToolResult",
]
