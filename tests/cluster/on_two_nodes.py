"""Episodes on two real Ray nodes. `test_cluster.py` runs this, in a network namespace."""

import itertools
import shutil
import socket
from collections import Counter

import login_site
import psutil
import pytest
import ray
from ray_nodes import RayNode, wait_until
from scripted_endpoint import ScriptedEndpoint
from scripted_teacher import PRICES, PumpTeacher, configure, make_workspace
from small_app import COPIES, SmallApp
from tiny_student import make_tiny_student

import footwork
from footwork.cluster.service import Worker
from footwork.core.errors import SettingsError
from footwork.core.records import Step
from footwork.core.turns import answer_turn, call_turn
from footwork.envs.browser.environment import BrowserEnvironment
from footwork.models.chat import read_spending
from footwork.models.policy import LocalPolicy, RecordingPolicy
from footwork.pipeline.data import SPLITS, current_tasks, demonstrated
from footwork.store.workspace import open_workspace

assert [name for _, name in socket.if_nameindex() if psutil.net_if_stats()[name].isup] == ["lo"]

COUNTS = "[tasks]\ntrain = 16\ndev = 1\ntest = 3\n"


@pytest.fixture(scope="module")
def head():
    node = RayNode()
    yield node
    ray.shutdown()
    node.kill()


@pytest.fixture
def second(head):
    node = RayNode(head)
    yield node
    node.kill()


def on(head):
    return f'[cluster]\naddress = "{head.address}"\n'


def spent(folder):
    with open_workspace(folder) as workspace:
        return read_spending(workspace.database).total.cost_usd


def shown(folder):
    """Each task's turns and observations, and whether it was kept."""
    with open_workspace(folder) as workspace:
        results = [result for split in SPLITS for result in demonstrated(workspace, split)]
    return [
        (task.id, verdict.passed, [(s.observation.text, s.turn.text) for s in run.steps])
        for task, run, verdict in results
    ]


def test_a_cluster_that_is_not_there_is_named_and_readers_do_not_need_it(tmp_path):
    workspace = make_workspace(tmp_path, COUNTS + '[cluster]\naddress = "127.0.0.1:9"')
    footwork.tasks(workspace)
    with pytest.raises(SettingsError, match=r"Cannot join the Ray cluster at 127\.0\.0\.1:9"):
        footwork.collect(workspace)
    assert footwork.search("warranty", workspace)


def test_research_outlives_a_node_within_the_limits_and_matches_one_machine(head, second, tmp_path):
    limits = f"{COUNTS}{PRICES}[teacher]\nmax_concurrency = 2\nmax_output_tokens = 50\n"
    alone, teacher, solved = make_workspace(tmp_path, limits), PumpTeacher(), itertools.count()

    def script(request):
        if killing and next(solved) == 12:
            second.kill()
        return teacher(request)

    killing = False
    with ScriptedEndpoint(script) as endpoint:
        named = {"teacher": "pump", "base_url": endpoint.url}
        footwork.tasks(alone, **named)
        spread = shutil.copytree(alone, tmp_path / "spread")
        footwork.collect(alone, **named)
        configure(spread, limits + on(head))
        endpoint.delay, endpoint.most_active = 0.1, 0
        endpoint.requests.clear()
        cap = spent(spread) + 0.8
        assert "cap" in footwork.collect(spread, max_cost=cap, **named).notice
        assert cap - 0.8 < spent(spread) <= cap
        killing = True
        footwork.collect(spread, **named)
        assert next(solved) > 12
        assert endpoint.most_active == 4  # Two for each node's endpoint.
        repeats = Counter(str(request.body) for request in endpoint.requests)
        assert repeats.total() - len(repeats) <= 2  # Only what the lost node had in flight.
    assert shown(spread) == shown(alone) and len(shown(alone)) == 17
    with open_workspace(spread) as opened:
        assert opened.trajectories.count_all("") == 17


def test_an_app_is_explored_and_demonstrated_on_the_nodes_while_one_dies(
    head, second, tmp_path, monkeypatch
):
    settings = "[operate]\nactions = 24\ntasks = 12\nepisodes = 2\n"
    (tmp_path / "footwork.toml").write_text(settings + COPIES + on(head))
    steps, execute = itertools.count(), BrowserEnvironment.execute

    async def kill_midway(self, call):
        if next(steps) == 6:
            assert any("chrom" in process.name() for process in second.processes())
            second.kill()
        return await execute(self, call)

    monkeypatch.setattr(BrowserEnvironment, "execute", kill_midway)
    with SmallApp() as app:
        assert footwork.explore(app.url, tmp_path, allow_writes=True).effects["wrote"]
        written = footwork.tasks(tmp_path)
        collected = footwork.collect(tmp_path)
        assert not app.writes
    assert next(steps) > 6 and written.by_kind["modification"]
    assert collected.trajectories == collected.kept == written.tasks
    with open_workspace(tmp_path) as workspace:
        tasks = [task.id for split in SPLITS for task in current_tasks(workspace, split)]
    assert [task for task, *_ in shown(tmp_path)] == tasks
    assert footwork.status(tmp_path).trajectories == len(tasks)


def test_a_node_logs_in_and_what_its_guard_blocks_is_told(head, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("CLUB_USER", login_site.USER)
    monkeypatch.setenv("CLUB_PASSWORD", login_site.PASSWORD)
    monkeypatch.setattr("footwork.pipeline.operate.data.is_loopback", lambda _: False)
    configure(tmp_path, f"{login_site.SETTINGS}[operate]\nactions = 3\n{on(head)}")
    with login_site.club_in_a_thread() as club:
        club.private(
            "/plots", "<a href=/>Plot seven</a><script>fetch('/a', {method: 'PUT'})</script>"
        )
        footwork.explore(club.url, tmp_path, yes=True)
    stored = (tmp_path / "footwork.db").read_bytes()
    assert b"Plot seven" in stored and b"planted" not in stored
    assert any(r.filename == "service.py" and "Blocked PUT" in r.message for r in caplog.records)
    assert "PUT /a" not in club.site.requests


def test_evaluation_and_rl_call_their_tools_on_a_node(head, tmp_path, monkeypatch):
    async def search(self, history):
        call = call_turn("Look.", "search", query=["warranty"])
        turn = answer_turn("Seen.", "1 day") if history.steps else call
        return Step(observation=history.observation, turn=turn)

    async def counted(self, method, *arguments):
        calls[method] += 1
        return await call(self, method, *arguments)

    settings = "[tasks]\ntrain = 8\ndev = 1\ntest = 3\n[rl]\ngroups = 1\ngroup_size = 2\n"
    workspace, calls, call = make_workspace(tmp_path, settings), Counter(), Worker.call
    footwork.tasks(workspace)
    footwork.collect(workspace)
    footwork.train_sft(workspace, student=str(make_tiny_student(tmp_path / "tiny")), minutes=0.02)
    configure(workspace, settings + on(head))
    monkeypatch.setattr(Worker, "call", counted)
    monkeypatch.setattr(LocalPolicy, "act", search)
    monkeypatch.setattr(RecordingPolicy, "act", search)
    assert footwork.eval(None, workspace, controls=False).tasks == calls.pop("search") == 3
    assert "too hard" in footwork.train_rl(workspace).notice
    assert calls["search"] >= 16


def test_nothing_is_left_on_a_node_and_no_port_faces_the_network(head):
    wait_until(lambda: not [p for p in head.processes() if "chrom" in p.name() and p.cmdline()])
    own = psutil.Process().net_connections()
    listening = {each.laddr.ip for each in own if each.status == psutil.CONN_LISTEN}
    assert listening <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
