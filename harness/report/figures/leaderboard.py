"""Ranking the models of campaigns that had the same statements under the same terms. Nothing else is ever ranked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from harness.errors import BadInput
from harness.files import JsonObject
from harness.inputs.quantities import show_count
from harness.ledger import Ledger
from harness.records.campaign_events import Amending
from harness.records.report import ModelFigures, Report
from harness.records.rows import Campaign
from harness.records.secrecy import aliases_of, masked
from harness.report.figures.corrected import amended_problems, retired_problems
from harness.report.figures.cutoffs import dates_for, solution_dates
from harness.report.figures.reading import read_campaign
from harness.report.figures.summary import summary_of
from harness.report.figures.terms import (
    Statements,
    Term,
    differing_statements,
    statements_of,
    terms_of,
)
from harness.report.render.track_blocks import has_one_rate

_MOST_NAMED = 5
_MODE_NOTES = {"code": "told to use code", "no-code": "told not to use code"}


@dataclass(frozen=True)
class Entry:
    rank: int | None
    """Equal rates share a rank. What is not a score has none."""
    campaign: Campaign
    report: Report
    figures: ModelFigures
    notes: list[str]
    """What sets it apart from the other entries of its board."""


@dataclass(frozen=True)
class Board:
    title: str
    budget: JsonObject | None
    terms: dict[str, str]
    """The terms that are not the usual ones or not those of every other board, in words, by their names."""
    differs_in: list[str]
    """The names of the terms in which some other board differs."""
    ranked: list[Entry]
    apart: list[Entry]


@dataclass
class _Group:
    """Campaigns that may be ranked together."""

    terms: list[Term]
    statements: Statements
    campaigns: list[Campaign] = field(default_factory=list)

    @property
    def keys(self) -> dict[str, str]:
        return {term.name: term.key for term in self.terms}

    def can_join(self, other: "_Group") -> bool:
        if self.keys != other.keys:
            return False
        return not differing_statements(self.statements, other.statements)


def leaderboards(ledger: Ledger, names: Sequence[str]) -> list[Board]:
    """Return one board for each choice of statements and terms. Hidden problems lose their names.

    An amendment has no entry of its own, since its attempts count in the campaign that it amends.
    """
    campaigns = [read_campaign(ledger, name) for name in dict.fromkeys(names)]
    groups = _grouped([each for each in campaigns if not each.registration.of_kind(Amending)])
    with_entries = [(group, list(_entries(group))) for group in groups]
    shown = [group for group, entries in with_entries if entries]
    return [
        _board(group, entries, others=[other for other in shown if other is not group])
        for group, entries in with_entries
        if entries
    ]


def require_one(boards: Sequence[Board]) -> None:
    if not boards:
        raise BadInput(
            "These campaigns have no one solve rate by which their models could be ranked."
        )


def _grouped(campaigns: Sequence[Campaign]) -> list[_Group]:
    """Campaigns that ran a whole set are placed first. One that ran a part joins the first group that it fits."""
    alone = [_Group(terms_of(each.settings), statements_of(each), [each]) for each in campaigns]
    groups: list[_Group] = []
    for single in sorted(alone, key=lambda each: None in each.statements.values()):
        group = next(filter(single.can_join, groups), None)
        if group is None:
            groups.append(single)
        else:
            group.campaigns += single.campaigns
            group.statements |= {name: each for name, each in single.statements.items() if each}
    place = {each.registration.name: index for index, each in enumerate(campaigns)}
    return sorted(groups, key=lambda group: place[group.campaigns[0].registration.name])


def _entries(group: _Group) -> Iterator[Entry]:
    """Every model's rate after its cutoff goes by the dates that any campaign of the group knows."""
    dates = solution_dates(group.campaigns)
    has_several_releases = len({each.settings.harness for each in group.campaigns}) > 1
    for unmasked in group.campaigns:
        campaign = masked(unmasked)
        own_dates = dates_for(unmasked.rows, dates)
        shown_dates = {campaign.aliases.get(name, name): day for name, day in own_dates.items()}
        report = summary_of(campaign, shown_dates)
        if not has_one_rate(report):
            continue
        notes = []
        amended = amended_problems(campaign.registration)
        if amended:
            notes.append(f"amended: {_some_of(sorted(amended))}")
        if has_several_releases:  # Built-in prompts and tools change between releases.
            notes.append(f"erdos {campaign.settings.harness}")
        for model, figures in zip(campaign.settings.models, report["models"], strict=True):
            of_its_mode = [_MODE_NOTES[model.mode]] if model.mode in _MODE_NOTES else []
            yield Entry(
                rank=None,
                campaign=campaign,
                report=report,
                figures=figures,
                notes=notes + of_its_mode,
            )


def _board(group: _Group, entries: list[Entry], others: Sequence[_Group]) -> Board:
    first = entries[0]
    title = f"{first.report['set']['name']}, {show_count(first.report['set']['size'], 'problem')}"
    retired = retired_problems(first.campaign.registration)
    if retired:
        title += f", less {len(retired)} retired"
    differs_in = [
        term.name
        for term in group.terms
        if any(other.keys.get(term.name, term.key) != term.key for other in others)
    ]
    terms = {
        term.name: term.words
        for term in group.terms
        if term.is_always_shown or term.name in differs_in
    }
    other_problems = _how_the_problems_differ(group, others)
    if other_problems:
        differs_in = ["problems", *differs_in]
        terms = {"problems": other_problems, **terms}
    ordered = sorted(entries, key=_best_then_cheapest)
    scores = [entry for entry in ordered if entry.report["is_score"]]
    rates = [entry.figures["rate"] for entry in scores]
    return Board(
        title=title,
        budget=first.report["budget"],
        terms=terms,
        differs_in=differs_in,
        ranked=[replace(entry, rank=rates.index(entry.figures["rate"]) + 1) for entry in scores],
        apart=[entry for entry in ordered if not entry.report["is_score"]],
    )


def _how_the_problems_differ(group: _Group, others: Sequence[_Group]) -> str | None:
    """Name the problems in which another version of the set differs. A set that shares no id is another set."""
    ours = group.statements
    unlike = [other for other in others if differing_statements(ours, other.statements)]
    if not unlike:
        return None
    versions = [other for other in unlike if not ours.keys().isdisjoint(other.statements)]
    if not versions:
        return f"the set {group.campaigns[0].settings.set.name}"
    aliases: dict[str, str] = {}
    for each in [*versions, group]:
        aliases |= aliases_of(each.campaigns[0].registration)
    differing = {
        name for other in versions for name in differing_statements(ours, other.statements)
    }
    restated = {name for name in differing if all(name in each.statements for each in versions)}
    kinds = {
        "its own statement of": restated & ours.keys(),
        "with": (differing - restated) & ours.keys(),
        "without": differing - ours.keys(),
    }
    return "; ".join(
        f"{words} {_some_of(sorted(aliases.get(name, name) for name in names))}"
        for words, names in kinds.items()
        if names
    )


def _some_of(names: Sequence[str]) -> str:
    named = ", ".join(names[:_MOST_NAMED])
    if len(names) > _MOST_NAMED:
        return f"{named} and {len(names) - _MOST_NAMED} more"
    return named


def _best_then_cheapest(entry: Entry) -> tuple[float, Decimal]:
    return -entry.figures["rate"], Decimal(entry.figures["total_usd"] or "inf")
