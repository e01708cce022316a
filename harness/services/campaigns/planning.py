"""Turning a user's description of a campaign into a plan."""

from harness.interfaces.registries import TRACKS
from harness.metering.budgets import load_budget
from harness.problems.choosing import select
from harness.problems.sets import load_set
from harness.providers.spec import in_modes, resolve_models, under_budget
from harness.runner.plan import Plan
from harness.services.campaigns.agents import with_agents
from harness.services.campaigns.helping import read_starting_files
from harness.services.campaigns.prompts import read_prompt
from harness.services.campaigns.requests import LaunchRequest
from harness.services.campaigns.stamps import require_authority
from harness.services.checking.projects import Consent, choose_project


def make_plan(request: LaunchRequest, consent: Consent) -> Plan:
    authority = None if request.timestamp is None else require_authority(request.timestamp)
    overrides = {key: value for key, value in request.limits.items() if value is not None}
    budget = load_budget(request.budget).model_copy(update=overrides)
    whole_set = load_set(request.problems).targeting(request.theorem)
    models = resolve_models(request.models, request.base_url, request.price, request.batch)
    models = with_agents(
        [under_budget(model, budget) for model in models],
        request.agents,
        TRACKS.get(whole_set.track),
    )
    models = in_modes(models, list(request.modes))
    chosen = select(whole_set, request.only, request.split)
    prompt = read_prompt(request.prompt) if request.prompt else None
    starting_files = {}
    if request.start_from:
        starting_files = read_starting_files(request.start_from, whole_set.track, budget)
    project = choose_project(request.setup.project, whole_set.project, consent)
    setup = request.setup.model_copy(update={"project": project})
    return Plan(
        name=request.name,
        problems=chosen,
        models=models,
        budget=budget,
        setup=setup,
        whole_set=whole_set,
        screen=request.screen,
        user_prompt=prompt,
        starting_files=starting_files,
        authority=authority,
    )
