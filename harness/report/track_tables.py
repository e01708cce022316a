"""How each track's own figures are shown."""

from collections.abc import Iterator
from typing import Any

from harness.report.blocks import Block, Note, Table, fraction, interval, percent, section, usd
from harness.tracks.scinovelty import TIERS

_WHICH_COUNT = "An item's `set_on` must be later than the `training_cutoff` in the model's file."
_STAGES = {"final_answer": "Final answer", "overall": "Overall", "recognition": "Recognition"}
_GAPS = {"abstention_gap": "Abstention gap", "handling_gap": "Handling gap"}


def _percent(share: float | None) -> str:
    return "–" if share is None else percent(share)


def _points(share: float | None) -> str:
    return "–" if share is None else f"{100 * share:.1f} points"


def _mean(score: float | None, figures: dict[str, Any]) -> str:
    return "–" if score is None else f"{score:.2f} of {figures['out_of']}"


def _fraction(figures: dict[str, Any] | None) -> str:
    return fraction(figures) if figures and figures["planned"] else "–"


def _stage_columns(own: dict[str, Any]) -> dict[str, str]:
    shares = {name: _percent(own[key]) for key, name in _STAGES.items()}
    return (
        shares
        | {name: _points(own[key]) for key, name in _GAPS.items()}
        | {"Ungraded": f"{own['ungraded']}/{own['planned']}"}
    )


def _mark_columns(name: str, own: dict[str, Any]) -> dict[str, str]:
    return {
        name: _mean(own["mean_score"], own),
        "Overclaims": _percent(own["overclaim_rate"]),
        "Ungraded": str(own["ungraded"]),
    }


def is_wholly_ungraded(model: dict[str, Any]) -> bool:
    """Then a rate of zero would say nothing."""
    return bool(0 < model["outcomes"].get("ungraded", 0) == model["track"].get("planned", model["planned"]))


def has_one_rate(report: dict[str, Any]) -> bool:
    """In some tracks, solved over planned would mix unlike things."""
    is_mixed = report["track"] in ("scinovelty", "research", "idm", "errand")
    return not (is_mixed or all(map(is_wholly_ungraded, report["models"])))


def headline_columns(track: str, model: dict[str, Any]) -> dict[str, str]:
    own, solved = model["track"], f"{model['solved']}/{model['planned']}"
    costs = {"Cost": usd(model["cost_usd"]), "Unconfirmed": usd(model["unconfirmed_usd"])}
    if track == "asymob":
        columns = {
            "Correct": _fraction(model),
            "95% interval": interval(model),
            "Originals": _fraction(own["originals"]),
        }
        columns |= {"Variants": _fraction(own["variants"]), "Drop": _points(own["variants"]["drop"])}
    elif track == "scinovelty":
        columns = {TIERS[tier]: _fraction(figures) for tier, figures in own["tiers"].items()}
        columns["Twin gap"] = _points(own["twins"] and own["twins"]["gap"])
    elif track == "idm":
        columns = _stage_columns(own) | {"Well-defined": _fraction(own["well_defined"])}
    elif track in ("proofs", "known"):
        columns = {"pass@1": _fraction(model), "95% interval": interval(model), **_mark_columns("Mean score", own)}
    elif track == "research":
        columns = {"Attempts": str(model["planned"]), **_mark_columns("Progress", own)}
    elif track == "errand":
        columns = {"Usable replies": f"{model['outcomes'].get('answered', 0)}/{model['planned']}"}
    else:
        columns = {"Solved": solved, "Rate": percent(model["rate"]), "95% interval": interval(model)}
        costs["Per solve"] = usd(model["cost_per_solve_usd"], "–")
    if is_wholly_ungraded(model):
        columns |= {name: "–" for name in columns if name not in ("Attempts", "Ungraded", "Well-defined")}
    return {"Model": model["model"], **columns, **costs}


def track_notes(report: dict[str, Any]) -> Iterator[Block]:
    if report["track"] == "idm":
        yield Note("All but the well-defined column is model-labelled.", "quiet")
    for model in report["models"]:
        if left_out := model["track"].get("before_cutoff"):
            yield Note(f"{model['model']}: competition attempts that do not count: {left_out}. " + _WHICH_COUNT)
        if report["track"] != "lean" and (undecided := model["outcomes"].get("undecided")):
            yield Note(f"{model['model']}: answers that could not be decided, and are not correct: {undecided}.")
    for judge in report["judges"]:
        cost = f"{usd(judge['cost_usd'])}, and {usd(judge['unconfirmed_usd'])} unconfirmed"
        yield Note(f"Judge {judge['by']}: {judge['count']} model labels, in {judge['errand']}. Its own cost: {cost}.")
    if len({judge["by"] for judge in report["judges"]}) > 1:
        yield Note("Where two judges have labelled one response, the later label stands.", "warning")
    if grading := report["grading"]:
        kappa = f" (kappa {grading['kappa']:.2f})" if grading["kappa"] is not None else ""
        agreement = f" They gave the same score to {_percent(grading['same_score'])}{kappa}." * bool(
            grading["graded_twice"]
        )
        counts = "{graded_once} graded once, {graded_twice} twice, {in_dispute} in dispute, {adjudicated} adjudicated"
        yield Note(f"Graders: {', '.join(grading['graders'])}; {counts.format(**grading)}.{agreement}")


def track_details(report: dict[str, Any], most_rows: int) -> Iterator[Block]:
    for title, rows in _tables({model["model"]: model["track"] for model in report["models"]}).items():
        header = list(rows[0]) if rows else []
        numeric = [
            index for index, name in enumerate(header) if name not in ("Model", "Family", "Category", "Item", "Twin")
        ]
        yield from section(title, Table(header, [list(row.values()) for row in rows], numeric), most_rows)


def _tables(figures: dict[str, dict[str, Any]]) -> dict[str, list[dict[str, str]]]:
    owns = figures.items()
    return {
        "By family": [
            {
                "Model": model,
                "Family": name,
                "Correct": fraction(each),
                "Drop": _points(each["drop"]),
                "Undecided": str(each["undecided"]),
            }
            for model, own in owns
            for name, each in own.get("families", {}).items()
        ],
        "By category (model-labelled)": [
            {"Model": model, "Category": name, **_stage_columns(each)}
            for model, own in owns
            for name, each in sorted(own.get("categories", {}).items())
            if each["ungraded"] < each["planned"]
        ],
        "Items and twins that differ": [
            {"Model": model, "Item": pair["item"], "Twin": pair["twin"]}
            | {"Item's rate": percent(pair["item_rate"]), "Twin's rate": percent(pair["twin_rate"])}
            for model, own in owns
            for pair in (own.get("twins") or {}).get("pairs", ())
            if pair["item_rate"] != pair["twin_rate"]
        ],
        "Progress in failed attempts": [
            {
                "Model": model,
                "Summaries": str(own["summaries"]),
                "Lemmas confirmed by the kernel": str(sum(own["lemmas"].values())),
            }
            | _mark_columns("Progress", own)
            for model, own in owns
            if own.get("lemmas") or (own.get("summaries") and own["graded"])
        ],
        "Progress by part of the rubric": [
            {"Model": model}
            | {part.replace("_", " ").capitalize(): f"{mean:.2f}" for part, mean in own["parts"].items()}
            for model, own in owns
            if own.get("graded") and len(own["parts"]) > 1
        ],
        "Triage (model-labelled, and no grade)": [
            {"Model": model, "Labelled": str(triage["labelled"]), "Mean score": _mean(triage["mean_score"], own)}
            for model, own in owns
            if (triage := own.get("triage")) and triage["labelled"]
        ],
    }
