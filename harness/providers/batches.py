"""What the batch APIs have in common."""

from harness.interfaces.messages import Fault, ProviderFault

SECONDS_TO_SEND = 600
CLOCK_SKEW_SECONDS = 3600
CANCELLED = "The batch was cancelled at the provider."


def missing_result() -> ProviderFault:
    return ProviderFault(Fault.TRANSIENT, "The batch has no result for this request.")


def needs_a_person(why: str) -> ProviderFault:
    return ProviderFault(Fault.ACCOUNT, why, free=True)
