"""Opening campaigns for a report, whether they are in a ledger or in bundles."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from harness.errors import BadInput
from harness.ledger import Ledger
from harness.records.rows import Campaign
from harness.report.figures.reading import read_campaign


def is_a_bundle(name: str) -> bool:
    """A campaign's name can end in `.zip` too, so that ending means a bundle only where there is such a file."""
    return "/" in name or (name.lower().endswith(".zip") and Path(name).is_file())


def open_ledger_for(names: Sequence[str], results: str) -> AbstractContextManager[Ledger | None]:
    """Open the ledger, unless all of `names` are bundles."""
    campaigns = [name for name in names if not is_a_bundle(name)]
    if not campaigns:
        return nullcontext()
    for name in campaigns:
        if name.lower().endswith(".zip"):
            try:
                with Ledger(results) as ledger:
                    ledger.campaign(name)
            except BadInput as error:
                raise BadInput(f"There is no file {name}. {error}") from None
    return Ledger(results)


@contextmanager
def open_campaigns(names: Sequence[str], results: str) -> Iterator[list[Campaign]]:
    """No attempt counts twice. Of two copies the last stands, and an amendment is left out beside its campaign."""
    with open_ledger_for(names, results) as ledger:
        campaigns = [
            read_campaign(ledger, name) if ledger and not is_a_bundle(name) else _campaign_in(name)
            for name in dict.fromkeys(names)
        ]
        campaigns = list({each.registration.hash: each for each in campaigns}.values())
        included = {part.registration.hash for each in campaigns for part in each.amendments}
        yield [each for each in campaigns if each.registration.hash not in included]


def _campaign_in(bundle: str) -> Campaign:
    """Work a bundle's campaign out from its events."""
    # These are slow to import, and most reports are of a ledger.
    from harness.audit.bundle import Bundle
    from harness.audit.campaign import audit

    result = audit(Bundle(Path(bundle)))
    if result.faults or not result.campaign:
        raise BadInput(
            f"{bundle} fails its audit, so no report can be made of it. See: erdos audit {bundle}"
        )
    return result.campaign
