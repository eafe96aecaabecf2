"""WebArena, WebArena-Verified and Online-Mind2Web, from their files to a verdict in Chromium."""

import json
import shutil

import pytest
from arena import Planner, arena_task, page_test
from scripted_endpoint import ScriptedEndpoint
from small_app import PLANTS, SmallApp

WATER = ["click [{Plants}]", "click [{Rowan}]", "click [{Water}]", "stop"]
PLANS = {
    "How tall is the Medlar?": ["click [{Plants}]", "stop [1114 cm]"],
    "Describe the hours.": ["stop [All day long]"],
    "Open the other tab.": ["tab_focus [1]", "stop"],
    "Water the Rowan.": WATER,
    "Water the Hazel.": WATER,
    "Find the Yucca.": ["stop [N/A]"],
    "Open the plants.": ["click [{Plants}]", "stop"],
    "Name a plant.": ['stop [["Quince"]]'],
    "Add a Sloe.": ["click [{Add plant}]", "type [{Name}] [Sloe]", "stop"],
}
_SOIL = "document.querySelector('.soil').outerText"
TASKS = [
    arena_task(0, "How tall is the Medlar?", answers={"must_include": ["114"]}),
    arena_task(1, "Describe the hours.", answers={"fuzzy_match": ["From dawn to dusk"]}),
    arena_task(
        2,
        "Open the other tab.",
        start="__SHOPPING__ |AND| __SHOPPING__/hours",
        url="__SHOPPING__/hours",
    ),
    arena_task(
        3,
        "Water the Rowan.",
        html=[
            page_test("func:reddit_get_post_url('__last_url__')", _SOIL, must_include=["watered"]),
            page_test("__SHOPPING__/plants", must_include=["Yucca |OR| Rowan"]),
        ],
    ),
    arena_task(
        4,
        "Water the Hazel.",
        html=[page_test("__SHOPPING__/plants/6", _SOIL, exact_match="Freshly watered")],
    ),
    arena_task(5, "Find the Yucca.", answers={"fuzzy_match": "N/A"}),
]


def judge(request):
    """`kind` passes everything, and `harsh` nothing."""
    yes = request.body["model"] == "kind" and "Quillon" not in request.text
    fields = {"reason": "", "addresses_grader": False, "analysis": "", "evidence": "", "rating": 4}
    return fields | {"requirements": ["it"], "same": yes, "success": yes}


@pytest.fixture(scope="module")
def app():
    with SmallApp() as app:
        yield app


@pytest.fixture(scope="module")
def endpoint():
    plan = Planner(PLANS)
    with ScriptedEndpoint(lambda r: (plan if r.body["model"] == "agent" else judge)(r)) as served:
        yield served


@pytest.fixture
def evaluate(run, app, endpoint, tmp_path):
    sites = f"[webarena.sites]\nshopping = '{app.url}'\n"
    (tmp_path / "footwork.toml").write_text(sites + app.isolation)
    agent = "--model", "agent", "--model-url", endpoint.url, "--style", "webarena"

    def evaluate(rows, *options):
        (tmp_path / "tasks.json").write_text(json.dumps(rows))
        return run("eval", tmp_path / "tasks.json", "-w", tmp_path, *agent, *options)

    return evaluate


def test_the_three_evaluators_and_a_panel_of_judges(evaluate, run, app, endpoint, tmp_path):
    result = evaluate(TASKS, "--allow-writes", "--json")
    assert (result["tasks"], result["success"], result["model"]["strict"]) == (5, 0.8, 0.4)
    assert result["model"]["failures"] == {"wrong state": 1}
    assert "Left out, as they need a judge: 1." in result["notes"]
    assert app.plants == PLANTS

    judges = "--judge", "kind", "--base-url", endpoint.url
    assert evaluate(TASKS, "--allow-writes", *judges, "--json")["model"]["passed"] == 5
    resets = app.resets
    again = run("rescore", "agent@tasks", "-w", tmp_path, *judges, "--judge", "harsh", "--json")
    assert (again["model"]["passed"], app.resets) == (4, resets)
    kind, harsh = again["judges"]["by_judge"].values()
    assert (kind["false_passes"], kind["false_fails"]) == ([1, 1], [0, 2])
    assert (harsh["false_passes"], harsh["false_fails"]) == ([0, 1], [2, 2])
    assert again["judges"]["agreements"][0]["share"] == 0


def test_what_would_stop_a_run_is_refused_before_it(evaluate, app, endpoint, tmp_path):
    before = len(endpoint.requests), app.resets
    order = page_test("func:shopping_get_latest_order_url()", must_include=["x"])
    assert "add --allow-writes" in evaluate(TASKS)
    assert "a_state.json" in evaluate([TASKS[0] | {"storage_state": "./.auth/a_state.json"}])
    assert "WEBARENA_ADMIN" in evaluate([arena_task(0, "Buy", html=[order])], "--allow-writes")
    (tmp_path / "footwork.toml").write_text(f"[webarena.sites]\nshopping = '{app.url}'\n")
    assert "keep_writes" in evaluate(TASKS, "--allow-writes")
    assert (len(endpoint.requests), app.resets) == before


def verified_task(number, intent, kind, data=None, **request):
    schema = {"type": "array", "items": {"type": "string"}} if data else {"type": "null"}
    expected = {"task_type": kind, "status": "SUCCESS", "retrieved_data": data}
    answer = {"evaluator": "AgentResponseEvaluator", "results_schema": schema, "expected": expected}
    return {
        "sites": ["shopping"],
        "task_id": number,
        "intent_template_id": number,
        "start_urls": ["__SHOPPING__"],
        "intent": intent,
        "intent_template": intent,
        "instantiation_dict": {},
        "eval": [
            answer,
            *[{"evaluator": "NetworkEventEvaluator", "expected": request}] * bool(request),
        ],
        "revision": 1,
    }


@pytest.mark.skipif(not shutil.which("webarena-verified"), reason="scripts/test installs it.")
def test_webarena_verified_scores_the_files_that_are_written(evaluate, tmp_path):
    cookie = {"name": "session", "value": "very-secret-0123456789", "domain": "127.0.0.1"}
    (tmp_path / ".auth").mkdir()
    (tmp_path / ".auth" / "shopping_state.json").write_text(json.dumps({"cookies": [cookie]}))
    post = {"http_method": "POST", "response_status": 303}
    new = {"url": "__SHOPPING__/plants/new", "post_data": {"name": "Sloe"}}
    rows = [
        verified_task(0, "Name a plant.", "retrieve", ["Quince"]),
        verified_task(1, "Open the plants.", "navigate", url="__SHOPPING__/plants"),
        verified_task(2, "Add a Sloe.", "mutate", **new, **post),
        verified_task(3, "Water the Hazel.", "mutate", url="__SHOPPING__/plants/6/water", **post),
    ]
    score = evaluate(rows, "--allow-writes", "--json")["model"]
    assert score["by_kind"] == {"mutate": [1, 2], "navigate": [1, 1], "retrieve": [1, 1]}
    trace = (tmp_path / "evaluations" / "agent@tasks" / "2" / "network.har").read_text()
    assert "session=********" in trace


def test_mind2web_is_judged_from_screenshots_without_the_answer(evaluate, app, endpoint, tmp_path):
    rows = [{"task_id": "a1", "confirmed_task": "How tall is the Medlar?", "website": app.url}]
    assert "add --judge" in evaluate(rows)
    endpoint.requests.clear()
    printed = evaluate(rows, "--judge", "kind", "--base-url", endpoint.url)
    assert "100% (1/1)" in printed and "Medlar" not in printed
    shown = [(r.body["model"], str(r.messages).count("data:image")) for r in endpoint.requests]
    assert shown == [("agent", 0), ("agent", 0), *(("kind", count) for count in (0, 1, 1, 2))]
    assert not any("1114" in request.text for request in endpoint.requests)
    folder = tmp_path / "evaluations" / "agent@tasks" / "a1"
    result = json.loads((folder / "result.json").read_text())
    assert result["action_history"] == ['click link "Plants"']
    assert len(list((folder / "trajectory").glob("*.png"))) == 2
