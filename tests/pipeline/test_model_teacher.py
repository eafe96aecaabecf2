"""The model teacher's stages together, against a scripted endpoint."""

import json
import subprocess
import sys
import threading
from collections import Counter

import pytest
from scripted_endpoint import ScriptedEndpoint, fail, say
from scripted_teacher import PRICES, PumpTeacher, configure, make_workspace, months

import footwork
from footwork.core.errors import FootworkError, SettingsError, TaskFileError
from footwork.models.chat import CostCapError, read_spending
from footwork.pipeline.data import current_tasks, demonstrated
from footwork.pipeline.evaluating.exams import own_questions
from footwork.pipeline.funnel import read_funnel, rl_pool
from footwork.store.workspace import open_workspace

COUNTS = "[tasks]\ntrain = 8\ndev = 1\ntest = 3\n"


@pytest.fixture
def workspace(tmp_path):
    return make_workspace(tmp_path, COUNTS)


def named(endpoint):
    return {"teacher": "pump", "base_url": endpoint.url}


def collect(workspace, script):
    with ScriptedEndpoint(script) as endpoint:
        footwork.tasks(workspace, **named(endpoint))
        footwork.collect(workspace, **named(endpoint))
    with open_workspace(workspace) as opened:
        return read_funnel(opened), endpoint


def on_answer(change):
    return lambda reply, request: change(reply, request) if "<answer>" in reply else reply


def test_sampling_stops_at_the_first_survivor(workspace):
    tries = Counter()

    def wrong_twice(reply, request):
        question = request.messages[1]["content"]
        tries[question] += 1
        return reply if tries[question] > 2 else "<think>A guess.</think><answer>7</answer>"

    funnel, _ = collect(workspace, PumpTeacher(solve=on_answer(wrong_twice)))
    assert (funnel.attempted, funnel.sampled, funnel.kept, funnel.rl_pool) == (9, 27, 9, 0)
    assert funnel.rejected == {"correctness": {"wrong_answer": 18}}
    assert funnel.written == funnel.questions + sum(funnel.dropped.values())


def test_questions_with_no_survivor_are_the_rl_pool(workspace):
    def fails_counts(reply, request):
        return "No idea." if "How many" in request.messages[1]["content"] else reply

    funnel, _ = collect(workspace, PumpTeacher(solve=fails_counts))
    with open_workspace(workspace) as opened:
        counts = [task for task in current_tasks(opened, "train") if task.kind == "count"]
        assert list(rl_pool(opened)) == counts != []
        assert sum(result.passed for result in demonstrated(opened, "train")) == 8 - len(counts)
    assert funnel.rl_pool == len(counts)
    assert funnel.rejected["validity"]["malformed"] >= 5 * len(counts)


def test_long_cot_keeps_the_reasoning_and_hides_it_from_later_turns(workspace):
    configure(workspace, f'{COUNTS}[teacher]\ncot = "long"\n')

    def reasons(reply, request):
        action = reply.partition("</think>")[2]
        return say(action, reasoning_content=f"Deep thought {len(request.messages)}.")

    _, endpoint = collect(workspace, PumpTeacher(solve=reasons))
    solving = [request for request in endpoint.requests if len(request.messages) > 1]
    assert solving
    assert not any("Deep thought" in request.text for request in solving)
    with open_workspace(workspace) as opened:
        steps = demonstrated(opened, "train")[0].trajectory.steps
    assert [step.turn.thought for step in steps] == [f"Deep thought {n}." for n in (2, 4, 6)]


def test_a_judge_outage_is_no_label_and_is_asked_again(workspace):
    configure(workspace, f"{COUNTS}[teacher]\nretries = 0\n")
    script = PumpTeacher(review=lambda *_: fail(500))
    with ScriptedEndpoint(script) as endpoint:
        footwork.tasks(workspace, **named(endpoint))
        with pytest.raises(FootworkError, match="pump keeps failing; when it is back"):
            footwork.collect(workspace, **named(endpoint))
        with open_workspace(workspace) as opened:
            funnel = read_funnel(opened)
        assert (funnel.unjudged, funnel.rejected, funnel.rl_pool) == (9, {}, 0)
        script.changes.clear()
        solved = script.asked["solve"]
        assert footwork.collect(workspace, **named(endpoint)).kept == 9
    assert script.asked["solve"] == solved


def test_a_wrong_key_ends_the_run_in_one_line(workspace):
    with ScriptedEndpoint(key="right") as endpoint, pytest.raises(FootworkError, match=r"(?i)key"):
        footwork.tasks(workspace, **named(endpoint))


def test_curating_again_samples_nothing(workspace):
    script = PumpTeacher()
    with ScriptedEndpoint(script) as endpoint:
        footwork.tasks(workspace, **named(endpoint))
        footwork.collect(workspace, **named(endpoint))
        calls = len(endpoint.requests)
        configure(workspace, f"{COUNTS}[curate]\nmax_actions = 1\n")
        funnel = footwork.curate_trajectories(workspace, **named(endpoint))
        assert (funnel.rejected, funnel.kept) == ({"quality": {"too_many_actions": 9}}, 0)
        configure(workspace, COUNTS)
        assert footwork.curate_trajectories(workspace, **named(endpoint)).kept == 9
        assert len(endpoint.requests) == calls
    for stage in (footwork.collect, footwork.curate_trajectories):
        with pytest.raises(SettingsError, match="--teacher"):
            stage(workspace)


def test_a_weak_teacher_is_told_its_biggest_loss(workspace):
    with (
        ScriptedEndpoint(["I like pumps."]) as endpoint,
        pytest.raises(FootworkError, match=r"no usable train question \(mostly reply_malformed"),
    ):
        footwork.tasks(workspace, **named(endpoint))


def test_the_preview_is_reused_and_forecasts_the_cost(workspace):
    configure(workspace, f"[tasks]\ntrain = 24\ndev = 1\ntest = 4\n{PRICES}")
    with ScriptedEndpoint(PumpTeacher()) as endpoint:
        preview = footwork.preview(workspace.parent / "site", workspace, **named(endpoint))
        assert preview.funnel.questions == 20
        assert preview.samples[0].task.instruction in preview.describe()
        footwork.tasks(workspace, **named(endpoint))
        footwork.collect(workspace, **named(endpoint))
    solving = [json.dumps(r.body) for r in endpoint.requests if len(r.messages) > 1]
    assert len(solving) == len(set(solving))
    with open_workspace(workspace) as opened:
        spent = read_spending(opened.database).total.cost_usd
    assert spent > preview.spending.total.cost_usd
    assert preview.forecast.cost_usd == pytest.approx(spent, rel=0.3)


def test_the_cap_holds_and_a_higher_one_goes_on(workspace):
    configure(workspace, f"{COUNTS}[teacher]\nmax_output_tokens = 50\n{PRICES}")
    with ScriptedEndpoint(PumpTeacher()) as endpoint:
        with pytest.raises(CostCapError, match="higher --max-cost"):
            footwork.tasks(workspace, max_cost=0.01, **named(endpoint))
        assert not endpoint.requests
        partial = footwork.tasks(workspace, max_cost=0.8, **named(endpoint))
        assert 0 < partial.tasks < 12
        assert "higher --max-cost" in partial.describe()
        assert len(endpoint.requests) * 0.012 <= 0.8
        assert footwork.tasks(workspace, max_cost=50, **named(endpoint)).tasks == 12


def test_seeds_are_rewritten_and_never_become_the_users_tests(workspace, tmp_path):
    def pairs(name, pumps):
        rows = [
            {"question": f"How long is the {p} pump covered?", "answer": months(p)} for p in pumps
        ]
        (tmp_path / name).write_text("\n".join(map(json.dumps, rows)))
        return tmp_path / name

    seeds = pairs("seeds.jsonl", ["Kesdak", "Marlin"])
    with ScriptedEndpoint(PumpTeacher()) as endpoint:
        footwork.tasks(workspace, method="e2hqa", seeds=seeds, **named(endpoint))
    with open_workspace(workspace) as opened:
        tasks = [
            task for split in ("train", "dev", "test") for task in current_tasks(opened, split)
        ]
        assert "How long is the Marlin pump covered?" in [t.revisions[0].instruction for t in tasks]
        exam = own_questions(opened, pairs("mine.jsonl", ["Marlin", "Tormon"]))
        assert [task.instruction for task in exam.tasks] == ["How long is the Tormon pump covered?"]
        assert "seeds: 1" in exam.notes[0]
        with pytest.raises(TaskFileError, match="also a seed"):
            own_questions(opened, seeds)


def test_teacher_options_need_a_teacher(workspace):
    for options in ({"base_url": "http://127.0.0.1:1/v1"}, {"max_cost": 1}, {"method": "e2hqa"}):
        with pytest.raises(SettingsError, match="--teacher"):
            footwork.tasks(workspace, **options)


@pytest.mark.parametrize("stage", ["tasks", "collect"])
def test_a_killed_stage_repeats_no_finished_call(workspace, tmp_path, stage):
    settings = f"{COUNTS}[teacher]\nmax_concurrency = 1\n"
    configure(workspace, settings)
    (tmp_path / "twin").mkdir()
    teacher, reached, stall_at = PumpTeacher(), threading.Event(), []

    def script(request):
        if len(endpoint.requests) in stall_at:
            reached.set()
            return say("Too late.").after(600)
        return teacher(request)

    with ScriptedEndpoint(script) as endpoint:
        calls = []
        for folder in (make_workspace(tmp_path / "twin", settings), workspace):
            if stage == "collect":
                footwork.tasks(folder, **named(endpoint))
            before = len(endpoint.answered)
            if folder == workspace:
                stall_at.append(len(endpoint.requests) + 15)
                options = ["-w", folder, "--teacher", "pump", "--base-url", endpoint.url]
                with subprocess.Popen(
                    [sys.executable, "-m", "footwork", stage, *options]
                ) as killed:
                    assert reached.wait(300)
                    killed.kill()
            getattr(footwork, stage)(folder, **named(endpoint))
            calls.append(len(endpoint.answered) - before)
    assert calls[0] == calls[1] > 15


def test_imported_questions_are_solved_too(workspace, tmp_path_factory):
    collect(workspace, PumpTeacher())
    exported = footwork.export("tasks", workspace)
    other = make_workspace(tmp_path_factory.mktemp("other"), COUNTS)
    footwork.import_file(exported.path, other)
    with ScriptedEndpoint(PumpTeacher()) as endpoint:
        assert footwork.collect(other, **named(endpoint)).kept == exported.rows == 8
    assert footwork.export("trajectories", other).rows == 8
