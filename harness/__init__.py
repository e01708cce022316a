"""Budgeted, kernel-checked attempts on open problems.

The names in `__all__` are the public API, which docs/python.md describes. The modules below are not.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = [
    "BadInput",
    "ErdosError",
    "Grade",
    "Receipt",
    "SetupFault",
    "audit_campaign",
    "check_proof",
    "grade_response",
    "report_campaign",
    "resume_campaign",
    "run_campaign",
]

if TYPE_CHECKING:
    from harness.api import audit_campaign, check_proof, grade_response, report_campaign, resume_campaign, run_campaign
    from harness.errors import BadInput, ErdosError, SetupFault
    from harness.grading import Grade
    from harness.lean.checker import Receipt
else:

    def __getattr__(name: str) -> object:
        """Imported on first use, since every command starts by importing this package."""
        if name not in __all__:
            raise AttributeError(f"module 'harness' has no attribute {name!r}")
        return getattr(
            import_module("harness.errors" if name.endswith(("Input", "Error", "Fault")) else "harness.api"), name
        )
