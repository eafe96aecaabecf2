"""The stage that demonstrates questions. Only a demonstration that passes its check is learnt."""

from footwork.core.records import Trajectory
from footwork.core.tokens import count_tokens
from footwork.envs.research.environment import ResearchEnvironment
from footwork.envs.research.site import Site
from footwork.rollout.episodes import Run
from footwork.store.workspace import Workspace
from footwork.teachers.builtin.demonstrator import BuiltinDemonstrator

_TOKENS_AROUND_A_STEP = 16  # The chat template's role markers and the tool response's tags.


def demonstration_run(workspace: Workspace, site: Site, name: str) -> Run:
    return Run(
        name,
        workspace.trajectories,
        BuiltinDemonstrator(site.addresses).policy_for,
        lambda: ResearchEnvironment(site),
        workspace.settings.agent.max_steps,
        site.at_once,
    )


def training_tokens(trajectory: Trajectory) -> int:
    """About how many tokens a student reads to learn from a trajectory."""
    return count_tokens(trajectory.instruction) + sum(
        count_tokens(step.observation.text + step.turn.text) + _TOKENS_AROUND_A_STEP
        for step in trajectory.steps
    )
