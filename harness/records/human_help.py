"""What the record says of a person's help. A campaign that had any is not a score."""

import base64
from collections.abc import Mapping

from harness.inputs.quantities import show_count
from harness.records.campaign_events import Told
from harness.records.registration import Registration


def help_in_words(registration: Registration) -> list[str]:
    """Return a sentence for each way in which a person helped the campaign's attempts."""
    ways = []
    if registration.registered.start:
        ways.append("its attempts started from the user's own files")
    hints = registration.bodies(Told)
    if hints:
        attempts = {hint.attempt for hint in hints}
        ways.append(f"{show_count(len(attempts), 'attempt')} got {show_count(len(hints), 'hint')}")
    parents = registration.settings.parents
    changes = sorted({change for parent in parents for change in parent.changes})
    if changes:
        ways.append(f"its attempts went on with a change of {' and '.join(changes)}")
    helped = sum(parent.had_help for parent in parents)
    if helped:
        ways.append(f"it continues {show_count(helped, 'attempt')} that had help")
    return [f"A person helped: {way}." for way in ways]


def attempt_had_help(registration: Registration, attempt: str) -> bool:
    parent = registration.settings.parent_of(attempt)
    if parent and (parent.had_help or parent.changes):
        return True
    if registration.registered.start:
        return True
    return any(hint.attempt == attempt for hint in registration.bodies(Told))


def stored_form(starting_files: Mapping[str, bytes]) -> dict[str, str]:
    """Return the JSON of a registration's blob `start`."""
    return {path: base64.b64encode(content).decode() for path, content in starting_files.items()}


def starting_files_of(registration: Registration) -> dict[str, bytes]:
    """Return the files of `--start-from` by their paths. Only a ledger holds them."""
    key = registration.registered.start
    if not key:
        return {}
    stored = registration.json(key)
    return {path: base64.b64decode(content) for path, content in stored.items()}
