"""Budgeted, kernel-checked attempts on open problems.

The names in `__all__` are the public API, which docs/python.md describes. So are `harness.plugins` and
`harness.inspect_ai`, and no other module.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"
__all__ = [
    "AsyncChecker",
    "BadInput",
    "Checker",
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
_MODULE_OF = {
    "AsyncChecker": "harness.checkers",
    "BadInput": "harness.errors",
    "Checker": "harness.checkers",
    "ErdosError": "harness.errors",
    "SetupFault": "harness.errors",
}
"""The other names come from `harness.api`."""

if TYPE_CHECKING:
    from harness.api import (
        audit_campaign,
        check_proof,
        grade_response,
        report_campaign,
        resume_campaign,
        run_campaign,
    )
    from harness.checkers import AsyncChecker, Checker
    from harness.errors import BadInput, ErdosError, SetupFault
    from harness.grading import Grade
    from harness.lean.checker import Receipt
else:

    def __getattr__(name: str) -> object:
        """Imported on first use, since every command starts by importing this package."""
        if name not in __all__:
            raise AttributeError(f"module 'harness' has no attribute {name!r}")
        return getattr(import_module(_MODULE_OF.get(name, "harness.api")), name)
