"""Several campaigns in one report. Each score stands on its own, and all attempts together are never a score."""

from collections.abc import Sequence

from harness.errors import BadInput
from harness.records.cost import sum_of
from harness.records.report import AllAfterCutoff, AllAttempts, CombinedReport
from harness.records.rows import Campaign, Row
from harness.report.figures.corrected import apply_corrections
from harness.report.figures.cutoffs import SolutionDates, dates_for, solution_dates
from harness.report.figures.models import after_cutoff, costs, grouped, outcomes, tally
from harness.report.figures.summary import summary_of


def require_one_track(campaigns: Sequence[Campaign]) -> None:
    tracks = {campaign.settings.set.track for campaign in campaigns}
    if len(tracks) > 1:
        raise BadInput(
            f"Tracks are never merged, and these campaigns are of {' and '.join(sorted(tracks))}."
        )


def combine(campaigns: Sequence[Campaign]) -> CombinedReport:
    """Rates after a cutoff go by the dates that any of the campaigns knows."""
    require_one_track(campaigns)
    dates = solution_dates(campaigns)
    reports = [summary_of(each, dates_for(each.rows, dates)) for each in campaigns]
    corrected = [apply_corrections(campaign) for campaign in campaigns]
    rows = grouped((row for each in corrected for row in each.counted), lambda row: row.model)
    return {
        "is_score": False,
        "scores": [report for report in reports if report["is_score"]],
        "not_scores": [report for report in reports if not report["is_score"]],
        "models": [
            _all_attempts(model, each, dates, _latest_cutoff(campaigns, model))
            for model, each in rows.items()
        ],
        "spent": sum_of(row.cost for each in corrected for row in each.every).to_json(),
    }


def _latest_cutoff(campaigns: Sequence[Campaign], name: str) -> str | None:
    """Where campaigns give one model several cutoffs, the latest leaves out the most."""
    models = (model for each in campaigns for model in each.settings.models if model.name == name)
    return max(filter(None, (model.training_cutoff for model in models)), default=None)


def _after_cutoff(rows: list[Row], dates: SolutionDates, cutoff: str) -> AllAfterCutoff:
    figures = after_cutoff(rows, dates_for(rows, dates), cutoff)
    solved = {row.problem for row in rows if row.solved}.difference(figures["left_out"])
    return {**figures, "problems_solved": len(solved)}


def _all_attempts(
    model: str, rows: list[Row], dates: SolutionDates, cutoff: str | None
) -> AllAttempts:
    counts = tally(rows)
    unsolved = [count["attempts"] for count in counts.values() if not count["solved"]]
    verified = {row.problem for row in rows if row.solved and not row.is_only_reported}
    return {
        "model": model,
        "planned": len(rows),
        "solved": sum(row.solved for row in rows),
        "reported": sum(row.is_only_reported for row in rows),
        "problems": len(counts),
        "problems_solved": len(counts) - len(unsolved),
        "solved_problems": {
            name: {**count, "verified": name in verified}
            for name, count in counts.items()
            if count["solved"]
        },
        "unsolved": {"problems": len(unsolved), "attempts": sum(unsolved)},
        "outcomes": outcomes(rows),
        **costs(rows),
        "after_cutoff": _after_cutoff(rows, dates, cutoff) if cutoff else None,
    }
