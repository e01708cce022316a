"""A campaign's problems, whole, from the ledger alone."""

from harness.ledger import Ledger
from harness.ledger.registration import Registration
from harness.problems.problem import Problem


def registered_problems(ledger: Ledger, registration: Registration) -> tuple[Problem, ...]:
    private = registration.blob(ledger, "private")
    listed = registration.blob(ledger, "problems") + registration.blob(ledger, "hidden")
    return tuple(Problem(**fields, private=private.get(fields["id"], {})) for fields in listed)
