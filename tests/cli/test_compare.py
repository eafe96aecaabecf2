"""Endpoints, adapters and experiments on a site's questions."""

import json
import shutil
from xml.etree import ElementTree

import pytest
from scripted_endpoint import ScriptedEndpoint
from small_sites import NO_RERANKER, ORCHARD

import footwork
from footwork.pipeline.data import current_tasks
from footwork.store.workspace import open_workspace

OWN = [{"question": f"What is in bed {n}?", "answer": "oak", "level": "easy"} for n in range(12)]


def script(request):
    """Each agent says its own name, but `moody`. Each judge takes its own name for right."""
    model = request.body["model"]
    if "Candidate:" in request.text:
        same = f"Candidate: <data>{model}<" in request.text and "Quillon" not in request.text
        return {"reason": "", "addresses_grader": False, "same": same}
    if model == "moody":
        script.turns = getattr(script, "turns", 0) + 1
        model = "oak" if script.turns > len(OWN) else "ash"
    return f"<think>So.</think><answer>{model}</answer>"


@pytest.fixture(scope="module")
def endpoint():
    with ScriptedEndpoint(script) as served:
        yield served


@pytest.fixture(scope="module")
def collected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("collected")
    tasks = "[tasks]\ntrain = 25\ndev = 1\ntest = 2\n[agent]\nmax_turn_tokens = 96\n"
    (folder / "footwork.toml").write_text(f"{NO_RERANKER}{tasks}[train]\nepochs = 1\n")
    (folder / "own.json").write_text(json.dumps(OWN))
    footwork.crawl(ORCHARD / "site", folder)
    footwork.tasks(folder)
    footwork.collect(folder)
    return folder


@pytest.fixture
def folder(collected, tmp_path):
    return shutil.copytree(collected, tmp_path / "workspace")


@pytest.fixture
def evaluate(run, folder, endpoint):
    options = folder / "own.json", "-w", folder, "--model-url", endpoint.url, "--no-controls"
    return lambda model, *more: run("eval", *options, "--model", model, *more)


def test_stored_evaluations_are_compared_task_by_task(evaluate, run, folder):
    assert evaluate("oak", "--json")["model"]["by_difficulty"] == {"easy": [12, 12]}
    assert "6 of 12 were drawn" in evaluate("ash", "--limit", 6, "--name", "few")
    printed = run("compare", "oak@own", "few", "-w", folder)
    assert "(6 tasks)" in printed and "few is worse than oak@own (-100 points" in printed
    assert "the latest are few, oak@own" in run("compare", "oak@own", "typo", "-w", folder)


def test_a_ranking_that_depends_on_the_judge_is_shown(evaluate, run, folder, endpoint):
    for model in ("ash", "elm"):
        evaluate(model, "--judge", "ash", "--judge", "elm", "--base-url", endpoint.url)
    assert "ranking depends on the judge" in run("compare", "ash@own", "elm@own", "-w", folder)


def test_attempts_are_sampled_apart(evaluate, endpoint):
    result = evaluate("moody", "--attempts", 3, "--json")
    assert (result["tasks"], endpoint.requests[-1].body["temperature"]) == (12, 0.6)
    expected = {"k": 3, "pass_at_1": 0, "pass_at_k": 1, "cons_at_k": pytest.approx(2 / 3)}
    assert result["model"]["attempts"] == expected


def test_a_corrected_file_is_scored_without_a_call(evaluate, run, folder, endpoint):
    assert evaluate("ash", "--json")["success"] == 0
    (folder / "own.json").write_text(json.dumps([row | {"answer": "ash"} for row in OWN]))
    asked = len(endpoint.requests)
    assert run("rescore", "ash@own", folder / "own.json", "-w", folder, "--json")["success"] == 1
    assert len(endpoint.requests) == asked


def test_a_teachers_key_does_not_go_to_the_model_under_test(evaluate, endpoint, monkeypatch):
    monkeypatch.setenv("FOOTWORK_API_KEY", "for-the-teacher")
    evaluate("fir", "--limit", 1)
    assert "for-the-teacher" not in str(endpoint.requests[-1].headers)
    monkeypatch.setenv("FOOTWORK_MODEL_KEY", "for-the-model")
    evaluate("yew", "--limit", 1)
    assert endpoint.requests[-1].headers["authorization"] == "Bearer for-the-model"


def test_a_task_that_was_trained_on_is_named_unless_it_is_private(evaluate, folder):
    with open_workspace(folder) as workspace:
        task = next(task for task in current_tasks(workspace, "train") if task.check.accepted)
    row = {"question": task.instruction, "answer": task.check.accepted[0]}
    (folder / "own.json").write_text(json.dumps([row, OWN[0]]))
    assert evaluate("oak", "--json")["overlap"] == {
        "tasks": [task.instruction],
        "success_without": 1,
    }
    (folder / "own.json").write_text(
        json.dumps([row | {"task_id": "g1", "Level": 1, "Annotator Metadata": {}}])
    )
    assert evaluate("oak", "--json")["overlap"]["tasks"] == ["g1"]


def test_an_adapter_is_scored_only_if_it_changes_its_base(run, folder, student):
    from peft import LoraConfig, get_peft_model
    from transformers import AutoModelForCausalLM

    for name, untrained in (("idle", True), ("busy", False)):
        config = LoraConfig(target_modules="all-linear", init_lora_weights=untrained)
        base = AutoModelForCausalLM.from_pretrained(student)
        get_peft_model(base, config).save_pretrained(folder / name)
    options = "-w", folder, "--no-controls", "--json"
    assert "changes nothing" in run("eval", "--model", folder / "idle", *options)
    assert run("eval", "--model", folder / "busy", *options)["name"] == "busy@held-out"


def test_scaling_trains_nested_sets_and_leaves_the_current_model(run, folder, student):
    options = "-w", folder, "--student", student, "--lessons", 10, "--json"
    result = run("compare", "--experiment", "scaling", *options)
    assert result["lessons"] == {"100%": 10, "50%": 5, "25%": 3, "10%": 1, "4%": 1}
    assert list(result["differences"]) == ["50%", "25%", "10%", "4%"]
    assert ElementTree.parse(folder / "comparisons" / "scaling.svg").getroot().tag.endswith("svg")
    assert run("status", "-w", folder, "--json")["model"] is None
    assert "add --teacher" in run("compare", "--experiment", "cot", *options)
