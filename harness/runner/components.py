"""The track and the agents with which a campaign runs."""

from dataclasses import dataclass

from harness.interfaces.agent import Agent
from harness.interfaces.registries import AGENTS, PROVIDERS, TOOLS, TRACKS
from harness.interfaces.track import CampaignConfig, OpenTrack, Track
from harness.records.budget import BUILT_IN_TOOLS
from harness.records.campaign_events import Fingerprint
from harness.records.model import ModelSpec


@dataclass(frozen=True)
class Components:
    track: OpenTrack
    agents: dict[str, Agent]
    """Each model's agent, by the model's name."""

    @classmethod
    async def open(cls, config: CampaignConfig) -> "Components":
        track = TRACKS.get(config.problems.track)
        agents = {model.name: AGENTS.get(agent_name(model, track))() for model in config.models}
        for name in config.budget.tools:
            if name not in BUILT_IN_TOOLS:
                TOOLS.get(name)  # A missing plug-in is refused before any money is spent.
        return cls(await track.open(config), agents)

    @property
    def prompts(self) -> dict[str, str]:
        of_agents = {name: text for agent in self.agents.values() for name, text in agent.prompts.items()}
        return of_agents | dict(self.track.prompts)

    def fingerprint(self) -> Fingerprint:
        of_agents = {name: value for agent in self.agents.values() for name, value in agent.fingerprint().items()}
        return {**of_agents, **self.track.fingerprint()}


def agent_name(model: ModelSpec, track: Track) -> str:
    """Where the track allows a choice, a model file's comes first, then the provider's, and then the track's."""
    return track.only_agent or model.agent or PROVIDERS.get(model.provider).agent or track.agent_for(model)
