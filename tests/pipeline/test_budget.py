import pytest

from footwork.core.records import Observation, Outcome, Step, Task, Trajectory, Verdict
from footwork.core.turns import answer_turn
from footwork.pipeline.budget import Budget, Sizer
from footwork.rollout.episodes import Result


def lessons_for(minutes, tokens_per_second, tests=20, passed=True, most=10_000):
    step = Step(observation=Observation(text="word " * 480), turn=answer_turn("", "a"))
    trajectory = Trajectory(
        id="r",
        task_id="t",
        policy="p",
        instruction="?",
        steps=(step,),
        outcome=Outcome(),
        stop_reason="answered",
    )
    result = Result(Task(id="t", instruction="?"), trajectory, Verdict(passed=passed))
    sizer = Sizer(Budget(minutes), tokens_per_second, tests, tests // 3)
    return next((count for count in range(1, most) if sizer.enough(result)), most)


def test_lessons_fill_the_time_that_testing_leaves():
    assert lessons_for(20, 500, tests=0) == pytest.approx(20 * 60, rel=0.1)
    assert lessons_for(20, 250) < lessons_for(20, 500) < lessons_for(20, 500, tests=0)


def test_a_budget_too_small_still_trains_on_something():
    assert lessons_for(0.01, 100) == 8
    assert Budget(1, spent=600).for_training(reserved=0) > 0


def test_failed_demonstrations_fill_no_time():
    assert lessons_for(1, 100, passed=False, most=200) == 200
