"""From a site to a trained student and its report, with a model as teacher."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from scripted_endpoint import ScriptedEndpoint
from scripted_teacher import PRICES, PumpTeacher, configure, make_workspace
from tiny_student import make_tiny_student

import footwork
from footwork.core.errors import SettingsError
from footwork.pipeline.data import demonstrated
from footwork.pipeline.pairs import preference_pairs
from footwork.pipeline.training import prepare_course
from footwork.store.workspace import open_workspace

SMALL = "[tasks]\ntrain = 4\ndev = 1\ntest = 2\n[train]\nepochs = 1\n"
RAMBLE = " ".join(f"point {number}" for number in range(60))


@pytest.fixture(scope="module")
def student(tmp_path_factory):
    return str(make_tiny_student(tmp_path_factory.mktemp("student")))


def wordy(reply, _):
    """A long last thought, and an answer that only a judge can pass."""
    reply = reply.replace("The page says so.", RAMBLE)
    return reply.replace(" months</answer>", " months, parts and labour</answer>")


def test_learn_trains_a_student_and_reports_the_teacher(tmp_path, student):
    workspace, previews = make_workspace(tmp_path, SMALL + PRICES), []
    with ScriptedEndpoint(PumpTeacher(solve=wordy)) as endpoint:
        options = {"student": student, "minutes": 5, "teacher": "pump", "base_url": endpoint.url}
        report = footwork.learn(tmp_path / "site", workspace, on_preview=previews.append, **options)
        calls = len(endpoint.requests)
        again = footwork.learn(tmp_path / "site", workspace, **options)
        assert (len(endpoint.requests), again.model) == (calls, report.model)
    assert len(previews) == 1
    assert (report.training.trajectories, report.training.skipped) == (4, 0)
    assert report.exams[0].controls["teacher"].success == 1
    assert [line.stage for line in report.spending.stages] == [
        "questions",
        "collection",
        "curation",
        "evaluation",
    ]
    text = report.describe()
    assert "judged by pump" in text
    assert "5 trajectories kept" in text
    manifest = json.loads((Path(report.model) / "footwork.json").read_text())
    assert manifest["agent"]["max_turn_tokens"] > 240
    alone = footwork.ask("What warranty has Marlin?", workspace, model=report.model)
    assert alone.stop_reason == "malformed"

    configure(workspace, f"{SMALL}[agent]\nmax_turn_tokens = 192\n")
    with open_workspace(workspace) as opened, pytest.raises(SettingsError, match="max_turn_tokens"):
        prepare_course(opened, student, demonstrated(opened, "train"))


def test_dpo_pairs_a_kept_trajectory_with_those_that_failed(tmp_path, student):
    workspace, tries = make_workspace(tmp_path, SMALL + PRICES), Counter()

    def wrong_at_first(reply, request):
        if "<answer>" in reply:
            tries[question := request.messages[1]["content"]] += 1
            if tries[question] == 1:
                return re.sub("<answer>.*</answer>", "<answer>9999</answer>", reply)
        return reply

    with ScriptedEndpoint(PumpTeacher(solve=wrong_at_first)) as endpoint:
        options = {"teacher": "pump", "base_url": endpoint.url}
        footwork.tasks(workspace, **options)
        footwork.collect(workspace, **options)
    with open_workspace(workspace) as opened:
        pairs = preference_pairs(opened, "train")
    assert [[side.outcome.answer == "9999" for side in pair] for pair in pairs] == [[0, 1]] * 4
    footwork.train_sft(workspace, student=student)
    summary = footwork.train_dpo(workspace)
    assert (summary.trajectories, summary.skipped) == (8, 0)
    model = Path(footwork.status(workspace).model)
    assert model.name.startswith("dpo-") and (model / "footwork.json").is_file()


def test_a_capped_run_goes_on_with_what_it_has(tmp_path, student):
    settings = (
        "[agent]\nmax_turn_tokens = 80\n[train]\nepochs = 1\n[teacher]\nmax_output_tokens = 50\n"
    )
    workspace = make_workspace(tmp_path, settings + PRICES)
    with ScriptedEndpoint(PumpTeacher()) as endpoint:
        options = {"student": student, "minutes": 1, "teacher": "pump", "base_url": endpoint.url}
        report = footwork.learn(tmp_path / "site", workspace, max_cost=3, **options)
    cost = {line.stage: line.cost_usd for line in report.spending.stages}
    assert cost["questions"] <= 0.4 * 3
    assert sum(cost.values()) == pytest.approx(len(endpoint.requests) * 0.012)
    assert sum(cost.values()) <= 3
    assert report.training.trajectories > 0
    assert "higher --max-cost" in report.describe()


def test_the_built_in_teacher_has_a_funnel_too(tmp_path, student):
    settings = "[tasks]\ntrain = 10\ndev = 2\ntest = 2\n[agent]\nmax_steps = 6\n"
    workspace = make_workspace(tmp_path, settings)
    site = Path(__file__).parents[2] / "examples" / "orchard" / "site"
    report = footwork.learn(site, workspace, student=student, minutes=1)
    assert report.funnel.kept >= report.demonstrations.kept > 0
    assert report.spending is None
    assert footwork.curate_trajectories(workspace).sampled == report.funnel.sampled
