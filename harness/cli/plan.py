"""What a campaign will do, as it is shown before any money is spent."""

from collections.abc import Iterator

from harness.inputs.quantities import show_usd
from harness.records.budget import Budget
from harness.records.events import now_ms
from harness.records.model import ModelSpec
from harness.records.prices import OFF_PEAK, STANDARD, day_of
from harness.report.render.blocks import Block, Heading, Note
from harness.report.render.document import budget_in_words
from harness.report.render.reviews import doubts_in_words, tally_in_words
from harness.services.campaigns.agents import compacts, is_a_program
from harness.services.campaigns.proposals import Proposal, is_free

_MOST_PARENTS = 10


def describe(proposal: Proposal) -> Iterator[Block]:
    yield Heading(f"Campaign {proposal.name}")
    if proposal.continues:
        more = ", …" if len(proposal.continues) > _MOST_PARENTS else ""
        yield _line("continues", ", ".join(proposal.continues[:_MOST_PARENTS]) + more)
    else:
        version = proposal.set_version[:12]
        yield _line("problems", f"{proposal.problems} from {proposal.set_name} (version {version})")
    if proposal.reviews is not None:
        yield _line("statements", tally_in_words(proposal.reviews.values(), proposal.problems))
    if proposal.project:
        yield _line("project", proposal.project)
    for model in proposal.models:
        yield from _describe_model("model", model, model, proposal.budget)
        if model.helper:
            yield from _describe_model("helpers", model.helper, model, proposal.budget)
    prompt = proposal.user_prompt
    if prompt:
        yield _line("prompt", f"{prompt.name} ({prompt.hash[:12]})")
    yield _line("budget", budget_in_words(proposal.budget.model_dump(mode="json")))
    if proposal.budget.persist:
        yield _line("", "a model that gives up on a proof is told to go on")
    yield _line("attempts", str(proposal.attempts))
    if proposal.authority:
        yield _line("time stamps", f"from {proposal.authority}")
    yield _line("worst case", f"{show_usd(proposal.worst_case)} in all")
    likely = proposal.likely
    if likely:
        basis = f"going by {likely.attempts} earlier attempts on this set under this cap"
        yield _line("likely", f"about {show_usd(likely.usd)}, {basis}")
    for model in proposal.models:
        for each in model.with_helper:
            yield from (
                Note(f"Note, {each.name}: {text}", "warning") for text in _assumptions(each)
            )
    for warning in [*proposal.warnings, *doubts_in_words(proposal.reviews or {})]:
        yield Note(f"Warning: {warning}", "warning")


def _line(label: str, text: str) -> Note:
    return Note(f"  {label:<12}{text}")


def _describe_model(
    label: str, model: ModelSpec, lead: ModelSpec, budget: Budget
) -> Iterator[Note]:
    """`lead` is the attempt's own model, which names the agent."""
    if model.prices is None:
        yield _line(label, f"{model.name}: {'free' if is_free(model) else 'not metered'}")
        return
    tiers = model.prices.tiers
    rates = tiers.get(model.service_tier, tiers[STANDARD])[0]
    price = f"{show_usd(rates.input)} in, {show_usd(rates.output)} out per million tokens"
    yield _line(label, f"{model.name}: {price}{', and less off peak' if OFF_PEAK in tiers else ''}")
    default = "the agent's default" if is_a_program(lead) else "the provider's default"
    effort = model.reasoning_effort or default
    yield _line("", f"effort {effort}; output limit {model.max_output:,} tokens")
    # A program is told only of the lead's point, and its sub-agents keep to that.
    point = budget.compaction_point(lead if is_a_program(lead) else model)
    compaction = {
        True: f"compaction at {point:,}",
        False: "no compaction",
        None: "compaction is left to the agent",
    }
    yield _line("", f"window {model.context_window:,} tokens; {compaction[compacts(lead)]}")


def _assumptions(model: ModelSpec) -> Iterator[str]:
    if "context_window" in model.assumed:
        size = f"{model.context_window:,} tokens"
        yield f"its context window is not known, so it is taken as {size}. A model file can set context_window."
    if "max_output" in model.assumed:
        yield "its own output limit is not known. A model file can set max_output."
    if "cache_read" in model.assumed:
        yield "cache reads are charged at the full input rate. A model file can set price.cache_read."
    if model.output_bound:
        yield f"its output limit may not bound reasoning, so each call reserves for {model.output_bound:,} tokens."
    if model.max_passes:
        yield f"each call reserves for {model.max_passes} passes. The cap holds only if no call takes more."
    if model.prices and any(each.since > day_of(now_ms()) for each in model.prices.dated):
        yield "the price list announces a change in its prices. Each call is charged at those of its time."
    if model.provider == "azure" and model.prices and model.prices.source != "given":
        yield "the price is that of a global deployment. For any other, give the price in a model file."
