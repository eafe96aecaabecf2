"""Playing stored steps again on a fresh page."""

import re
from collections.abc import Sequence

from footwork.core.loop import run_episode
from footwork.core.protocols import Environment, History
from footwork.core.records import Step, Task, Trajectory, digest
from footwork.core.turns import CANNOT_BE_DONE, answer_turn, call_turn
from footwork.envs.browser.references import locate


class ReplayPolicy:
    """Repeats each turn with its element's new id, and gives up where that element is missing."""

    name = "replay"

    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps = steps

    async def act(self, history: History) -> Step:
        stored, seen = self._steps[len(history.steps)], history.observation
        turn = stored.turn
        if turn.call and stored.target:
            if element := locate(stored.target, seen.elements):
                old_id = re.escape(f"[{turn.call.arguments['id']}]")
                thought = re.sub(old_id, f"[{element.id}]", turn.thought)
                turn = call_turn(
                    thought, turn.call.name, **turn.call.arguments | {"id": element.id}
                )
            else:
                missing = f'There is no {stored.target.role} "{stored.target.name}" here.'
                turn = answer_turn(missing, CANNOT_BE_DONE)
        elif turn.call and "id" in turn.call.arguments:  # It meant nothing then, so must not now.
            turn = call_turn(turn.thought, turn.call.name, **turn.call.arguments | {"id": 0})
        return Step(observation=seen, turn=turn, supervised=stored.supervised)


async def replay(
    task: Task,
    trajectory: Trajectory,
    environment: Environment,
    steps: Sequence[Step] | None = None,
) -> Trajectory:
    """A new recording of a trajectory, or of the `steps` that it was edited into."""
    steps = trajectory.steps if steps is None else steps
    again = await run_episode(task, ReplayPolicy(steps), environment, max_steps=len(steps))
    return again.model_copy(
        update={
            "id": digest(trajectory.id, [step.turn.text for step in steps]),
            "policy": trajectory.policy,
            "parent": trajectory.id,
        }
    )
