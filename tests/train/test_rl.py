import signal
from contextlib import asynccontextmanager

import doors
import pytest
from vllm_stand_in import vllm_stand_in

from footwork.core.errors import ModelError, OutageError
from footwork.core.records import Usage
from footwork.core.settings.training import DpoSettings, RlSettings
from footwork.models.policy import RecordingPolicy
from footwork.rollout.groups import Rollout, World
from footwork.train import dapo, loop
from footwork.train.dpo import train_dpo
from footwork.train.rl import RlObjective, train_rl

TASKS, DEV = doors.tasks(range(1, 7)), doors.tasks([7, 8])


def reinforce(student, output, tasks=TASKS, dev=DEV, world=doors.world, method="full", **settings):
    defaults = {"steps": 4, "groups": 2, "learning_rate": 1e-3}
    job = doors.job(student, output, method=method)
    return train_rl(job, RlSettings(**defaults | settings), tasks, dev, world)


def test_success_on_new_tasks_rises_and_the_best_step_is_saved(undecided, tmp_path):
    summary = reinforce(undecided, tmp_path / "model")
    assert (summary.dev_success[0], summary.dev_success[summary.kept_step]) == (0, 1)
    assert f"Step {summary.kept_step} is kept" in summary.describe()
    again = reinforce(tmp_path / "model", tmp_path / "again", steps=1)
    assert (again.dev_success[0], again.kept_step) == (1, 0)
    assert not (tmp_path / "again").exists()


def test_training_scores_the_sampled_tokens_as_sampling_did(undecided, tmp_path, monkeypatch):
    drifts, backward = [], dapo.backward
    monkeypatch.setattr(dapo, "backward", lambda *a: drifts.append(r := backward(*a)) or r)
    reinforce(undecided, tmp_path / "model", dev=[], steps=2, updates=1, temperature=1.2)
    assert len(drifts) == 2
    assert all(drift < 0.01 for _, drift in drifts)


def test_dpo_teaches_the_better_side(undecided, tmp_path):
    pairs = [(doors.opening("right", n), doors.opening("left", n)) for n in range(1, 5)]
    same = doors.opening("left"), doors.opening("left")
    settings = DpoSettings(epochs=4, batch_size=2, learning_rate=1e-3)
    job = doors.job(undecided, tmp_path / "model")
    summary = train_dpo(job, settings, [*pairs[1:], same], doors.TOOLS, pairs[:1])
    assert summary.first_loss == pytest.approx(0.693, abs=0.02)
    assert summary.dev_loss < 0.6 and summary.skipped == 2
    assert reinforce(tmp_path / "model", tmp_path / "rl", steps=1).dev_success[0] == 1


@pytest.mark.parametrize(("verdict", "advice"), [(True, "too easy; "), (False, "too hard; ")])
def test_with_no_mixed_group_it_says_why_and_stops(undecided, tmp_path, verdict, advice):
    played = []

    @asynccontextmanager
    async def world():
        async def passes(task, _):
            return played.append(task) or verdict

        yield World(doors.Doors, 16, passes)

    tasks = doors.tasks(range(100))
    summary = reinforce(undecided, tmp_path / "model", tasks, [], world, groups=1, group_size=2)
    assert (summary.steps, len(played)) == (0, 16)
    assert advice in summary.describe()
    assert not (tmp_path / "model").exists()


def test_a_run_that_wrecks_the_model_blames_the_learning_rate(undecided, tmp_path):
    summary = reinforce(undecided, tmp_path / "model", learning_rate=0.5, group_size=4)
    assert summary.steps == 1 and not summary.saved
    assert "lower rl.learning_rate" in summary.describe()


def test_a_dead_site_is_no_reward(undecided, tmp_path):
    class Dead(doors.Doors):
        async def reset(self, task):
            raise OutageError

    @asynccontextmanager
    async def world():
        yield World(Dead, 16)

    with pytest.raises(OutageError, match="keeps failing"):
        reinforce(undecided, tmp_path / "model", world=world)


def test_dev_is_not_scored_on_the_few_tasks_that_outages_leave(undecided, tmp_path):
    class Patchy(doors.Doors):
        async def reset(self, task):
            if task == DEV[0]:
                raise OutageError
            return await super().reset(task)

    @asynccontextmanager
    async def world():
        yield World(Patchy, 16)

    with pytest.raises(OutageError, match="keeps failing"):
        reinforce(undecided, tmp_path / "model", world=world)


@pytest.mark.parametrize("how", ["ctrl-c", "crash"])
def test_a_resumed_run_equals_an_unbroken_one(undecided, tmp_path, monkeypatch, how):
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop, "_MAX_CHECKPOINT_SHARE", float("inf"))
    options = {"steps": 3, "dev": [], "learning_rate": 1e-4}
    whole = reinforce(undecided, tmp_path / "whole", **options)
    steps, backward, act = [], RlObjective.backward, RecordingPolicy.act
    monkeypatch.setattr(RlObjective, "backward", lambda s, n: steps.append(n) or backward(s, n))

    async def breaking(self, history):
        if steps == [0, 1] and how == "crash":
            raise SystemError
        return await act(self, history)

    def interrupting(*arguments):
        if steps == [0, 1] and how == "ctrl-c":
            signal.raise_signal(signal.SIGINT)
        return backward(*arguments)

    with monkeypatch.context() as patch, pytest.raises((SystemError, KeyboardInterrupt)):
        patch.setattr(RecordingPolicy, "act", breaking)
        patch.setattr(RlObjective, "backward", lambda s, n: steps.append(n) or interrupting(s, n))
        reinforce(undecided, tmp_path / "broken", **options)
    resumed = reinforce(undecided, tmp_path / "broken", **options)
    assert steps == ([0, 1, 1, 2] if how == "crash" else [0, 1, 2])
    assert resumed.curves == whole.curves
    files = (tmp_path / name / "model.safetensors" for name in ("whole", "broken"))
    assert len({file.read_bytes() for file in files}) == 1


@pytest.mark.parametrize(("method", "rate"), [("full", 1e-3), ("lora", 1e-2)])
def test_a_server_samples_with_each_step_s_weights(undecided, tmp_path, method, rate):
    with vllm_stand_in(undecided) as server:
        options = {"method": method, "learning_rate": rate, "server": server.url}
        summary = reinforce(undecided, tmp_path / "model", **options)
    assert (summary.dev_success[0], max(summary.dev_success.values())) == (0, 1)
    assert len(server.engines) == 1
    assert server.calls.count("collective_rpc") == server.calls.count("reset_prefix_cache")
    assert not (tmp_path / "model.served").exists()


def test_a_server_that_is_set_up_wrongly_is_named(undecided, tmp_path):
    other = doors.novice(tmp_path / "other")
    with vllm_stand_in(undecided, dev_mode=False) as server:
        with pytest.raises(ModelError, match="VLLM_SERVER_DEV_MODE"):
            reinforce(undecided, tmp_path / "model", server=server.url)
        with pytest.raises(ModelError, match="does not sample from this model"):
            reinforce(other, tmp_path / "model", method="lora", server=server.url)
    with pytest.raises(OutageError, match="cannot be reached"):
        reinforce(undecided, tmp_path / "model", server=server.url)


@pytest.mark.parametrize(
    ("stop_reason", "passed", "tokens", "limit", "expected"),
    [
        ("answered", True, 999, None, 1),
        ("step_limit", False, 10, None, 0.1),
        ("malformed", False, 10, None, 0),
        ("answered", True, 60, 100, 1),
        ("answered", True, 70, 100, 0.75),
        ("answered", False, 500, 100, -0.9),
    ],
)
def test_rewards(stop_reason, passed, tokens, limit, expected):
    changes = {"stop_reason": stop_reason, "usage": Usage(output_tokens=tokens)}
    rollout = Rollout(doors.opening("left").model_copy(update=changes), passed, [])
    settings = RlSettings(overlong_tokens=limit, overlong_buffer=40)
    assert dapo.reward(rollout, settings) == pytest.approx(expected)
