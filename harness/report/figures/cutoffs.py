"""When problems were solved in public, and so which of them a model may have been trained on."""

from collections.abc import Iterable, Mapping

from harness.records.campaign_events import SolvedInPublic
from harness.records.problem import Problem
from harness.records.rows import Campaign, Row

SolutionDates = Mapping[str, str | None]
"""The day on which each solved problem was first solved in public, or None if that is not known."""


def solution_dates(campaigns: Iterable[Campaign]) -> SolutionDates:
    """Pool what these campaigns know. A known day comes before an unknown one, and the earliest before the rest."""
    days: dict[str, list[str]] = {}
    for campaign in campaigns:
        for problem, day in _dates_in(campaign).items():
            days.setdefault(problem, []).extend([day] if day else [])
    return {problem: min(known, default=None) for problem, known in days.items()}


def dates_to_publish(hidden: Iterable[Problem], cutoffs: Iterable[str]) -> SolutionDates:
    """A day could give a hidden problem away, so each stands as the first of the cutoffs by which it was solved."""
    dates = _dates_of(hidden)
    return {
        name: cutoff
        for cutoff in sorted(cutoffs, reverse=True)
        for name in solved_by(cutoff, dates)
    }


def _dates_of(problems: Iterable[Problem]) -> dict[str, str | None]:
    """Return the dates that a set gives these problems."""
    dates: dict[str, str | None] = {}
    for problem in problems:
        if problem.solved_on and problem.labels.get("solved_on") == "at the latest":
            dates[problem.id] = None  # Its solution may be much older than its entry in a database.
        elif problem.solved_on or problem.status == "solved":
            dates[problem.id] = problem.solved_on
    return dates


def _dates_in(campaign: Campaign) -> SolutionDates:
    """The latest correction of a problem's date replaces the set's."""
    dates = _dates_of(campaign.problems.values())
    key = campaign.registration.registered.hidden_dates
    for name, day in campaign.registration.json(key).items() if key else ():
        dates[campaign.aliases.get(name, name)] = day
    for solved in campaign.registration.bodies(SolvedInPublic):
        dates[solved.problem] = solved.day
    return dates


def dates_for(rows: Iterable[Row], dates: SolutionDates) -> SolutionDates:
    """Return the dates of just the problems that these attempts are on."""
    attempted = {row.problem for row in rows}
    return {problem: day for problem, day in dates.items() if problem in attempted}


def solved_by(cutoff: str, dates: SolutionDates) -> list[str]:
    """Return the problems that were solved by a training cutoff. One solved at an unknown date is among them."""
    return sorted(name for name, day in dates.items() if not day or day[: len(cutoff)] <= cutoff)
