import asyncio
import itertools

import pytest

from footwork.core.errors import OutageError
from footwork.core.records import AnswerCheck, Observation, Outcome, Step, Task
from footwork.core.turns import answer_turn
from footwork.rollout import episodes
from footwork.rollout.episodes import Run
from footwork.store.workspace import open_workspace

TASKS = [Task(id=str(n), instruction=str(n), check=AnswerCheck(accepted=("1",))) for n in range(4)]


class Blank:
    tools = ()

    async def reset(self, task):
        return Observation()

    async def close(self):
        pass

    async def outcome(self, answer):
        return Outcome(answer=answer)


class Echo:
    """Answers with the question, but is down for those in `failing`."""

    name = "echo"

    def __init__(self, failing=()):
        self.failing, self.asked = failing, []

    async def act(self, history):
        self.asked.append(history.instruction)
        await asyncio.sleep(0)
        if history.instruction in self.failing:
            raise OutageError("down")
        return Step(observation=history.observation, turn=answer_turn("", history.instruction))


@pytest.fixture
def play(tmp_path):
    def play(policy, concurrency=1, enough=None):
        def note(result):
            seen.append(result)
            return enough(result)

        seen = []
        with open_workspace(tmp_path, "create") as workspace:
            run = Run("run", workspace.trajectories, lambda _: policy, Blank, 2, concurrency)
            work = run.stream(TASKS, "Playing", note) if enough else run.play(TASKS, "Playing")
            return asyncio.run(work) or seen

    return play


def test_an_outage_is_retried_gets_no_verdict_and_alone_is_run_again(play):
    first, second = Echo(failing={"1"}), Echo()
    assert [result.verdict is None for result in play(first)] == [False, True, False, False]
    assert first.asked.count("1") == episodes.OUTAGE_ATTEMPTS
    assert [result.passed for result in play(second)] == [False, True, False, False]
    assert second.asked == ["1"]


def test_stored_results_count_towards_enough(play):
    def after(count):
        seen = itertools.count(1)
        return lambda _: next(seen) >= count

    assert len(play(Echo(), enough=after(2))) == 2
    resumed = Echo()
    assert len(play(resumed, enough=after(3))) == 3
    assert resumed.asked == ["2"]


def test_episodes_that_overlap_share_the_time(play, monkeypatch):
    policy = Echo()
    monkeypatch.setattr(episodes.time, "monotonic", lambda: 8.0 * (len(policy.asked) == 4))
    assert [result.trajectory.seconds for result in play(policy, concurrency=4)] == [2.0] * 4
