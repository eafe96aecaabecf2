"""A disk, a browser, a site or an endpoint that fails in the middle; and users who interfere."""

import itertools
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from faulty import records
from namespaces import run_tests_in_a_namespace
from scripted_endpoint import HANG_UP, ScriptedEndpoint
from scripted_teacher import PumpTeacher, configure, make_workspace
from small_app import SmallApp
from small_sites import NO_RERANKER, ORCHARD, crawled

import footwork
from footwork.core.errors import FootworkError
from footwork.envs.browser.environment import BrowserEnvironment
from footwork.formats.destination import Destination

COUNTS = "[tasks]\ntrain = 8\ndev = 1\ntest = 3\n"


def test_a_full_disk(tmp_path):
    run_tests_in_a_namespace(Path(__file__).with_name("on_a_small_disk.py"), tmp_path)


@pytest.fixture(scope="module")
def explored(tmp_path_factory):
    """A workspace with tasks, the app's port, and the records of an unbroken collection."""
    folder, whole = tmp_path_factory.mktemp("explored"), tmp_path_factory.mktemp("whole")
    configure(
        folder, "[operate]\nactions = 12\ntasks = 5\nepisodes = 2\n[browser]\naction_seconds = 5"
    )
    with SmallApp() as app:
        footwork.explore(app.url, folder)
        footwork.tasks(folder)
        footwork.collect(shutil.copytree(folder, whole, dirs_exist_ok=True))
    return folder, app.port, records(whole)


def at_the_third_step(monkeypatch, mishap):
    steps, execute = itertools.count(1), BrowserEnvironment.execute

    async def interrupted(self, call):
        if next(steps) == 3:
            mishap()
        return await execute(self, call)

    monkeypatch.setattr(BrowserEnvironment, "execute", interrupted)
    return steps


def test_a_browser_that_dies_is_replaced(explored, tmp_path, monkeypatch):
    def kill_chromium():
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if "chrom" in child.name() and child not in others:
                    child.kill()

    folder, port, expected = explored
    others = psutil.Process().children(recursive=True)
    steps = at_the_third_step(monkeypatch, kill_chromium)
    with SmallApp(port):
        footwork.collect(shutil.copytree(folder, tmp_path / "w"))
    assert next(steps) > 4 and records(tmp_path / "w") == expected


def test_a_site_that_dies_leaves_no_failure_on_record(explored, tmp_path, monkeypatch):
    folder, port, expected = explored
    workspace = shutil.copytree(folder, tmp_path / "w")
    at_the_third_step(monkeypatch, SmallApp(port).__enter__().__exit__)
    with pytest.raises(FootworkError, match="the same command resumes"):
        footwork.collect(workspace)
    with SmallApp(port):
        footwork.collect(workspace)
    assert records(workspace) == expected


def test_an_endpoint_that_dies_is_not_asked_twice_for_what_it_gave(tmp_path):
    whole, teacher = make_workspace(tmp_path, f"{COUNTS}[teacher]\nretries = 0\n"), PumpTeacher()
    with ScriptedEndpoint(teacher) as endpoint:
        named = {"teacher": "pump", "base_url": endpoint.url}
        footwork.tasks(whole, **named)
        broken = shutil.copytree(whole, tmp_path / "broken")
        endpoint.requests.clear()
        footwork.collect(whole, **named)
        needed, calls = len(endpoint.answered), itertools.count()
        endpoint.script = lambda request: teacher(request) if next(calls) < 20 else HANG_UP
        with pytest.raises(FootworkError, match="the same command resumes"):
            footwork.collect(broken, **named)
        endpoint.script = teacher
        footwork.collect(broken, **named)
        assert len(endpoint.answered) == 2 * needed
    assert records(broken) == records(whole)


def test_a_second_writer_is_turned_away_while_readers_go_on(tmp_path):
    workspace, teacher, said = make_workspace(tmp_path, COUNTS), PumpTeacher(), []

    def command(*arguments):
        line = [sys.executable, "-m", "footwork", *arguments, "-w", workspace]
        return subprocess.run(line, capture_output=True, text=True)

    def script(request):
        if not said:
            said.extend(ThreadPoolExecutor().map(command, ["tasks", "status"]))
        return teacher(request)

    with ScriptedEndpoint(script) as endpoint:
        assert footwork.tasks(workspace, teacher="pump", base_url=endpoint.url).tasks == 12
    assert said[0].returncode and "Another command is writing" in said[0].stderr
    assert not said[1].returncode and "31" in said[1].stdout


def test_an_export_that_is_killed_between_its_files_is_made_again(tmp_path, monkeypatch):
    def export(text):
        destination = Destination(tmp_path / "data.jsonl", None, force=False)
        with destination.draft() as draft:
            draft.write_text(text)
            with pytest.raises(FootworkError, match="Another export"), destination.draft():
                pass
            destination.publish(draft, "A card.")

    def die_at_the_card(self, target):
        if target.suffix == ".md":
            raise SystemExit
        replace(self, target)

    replace = Path.replace
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Path, "replace", die_at_the_card)
        patch.setattr(Path, "unlink", lambda *_, **__: None)
        export("first")
    export("second")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["data.jsonl", "data.jsonl.card.md"]


def test_changed_settings_redo_the_stages_that_they_affect_and_say_which(tmp_path, capsys):
    workspace = crawled(tmp_path, ORCHARD / "site")

    def after(settings):
        """What is said, and how many tasks and trajectories there then are."""
        (workspace / "footwork.toml").write_text(settings.replace("TOOLS", NO_RERANKER) + COUNTS)
        footwork.tasks(workspace)
        footwork.collect(workspace)
        lines = capsys.readouterr().err.replace("\r", "\n").splitlines()
        found = records(workspace)
        said = [line for line in lines if line.endswith(".")]
        return said, len(found["tasks"]), len(found["trajectories"])

    assert after("TOOLS") == after("TOOLS") == ([], 12, 9)
    assert after("TOOLS results = 2\n") == (
        [
            "Writing tasks: not affected by the change to tools.results.",
            "Collection: redone after the change to tools.results.",
        ],
        12,
        18,
    )
    said, *counts = after("TOOLS [train]\nepochs = 5\n")
    assert said[1].startswith("Collection: back to earlier work") and counts == [12, 18]
    said, *counts = after("seed = 1\nTOOLS [train]\nepochs = 5\n")
    assert all(line.endswith("redone after the change to seed.") for line in said)
    assert (len(said), counts) == (2, [24, 27])
