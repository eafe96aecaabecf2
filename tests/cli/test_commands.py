"""The command line, from a served site to an answer, with a tiny student."""

import json
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from small_sites import NO_RERANKER, ORCHARD, site_of

SETTINGS = f"{NO_RERANKER}[tasks]\ntrain = 24\ndev = 2\ntest = 4\n[rl]\ngroups = 1\n"


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def url():
    handler = partial(QuietHandler, directory=ORCHARD / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def learnt(url, student, tmp_path_factory):
    """A `learn` that was killed once it had begun to test, and then run again."""
    folder = tmp_path_factory.mktemp("learnt")
    (folder / "footwork.toml").write_text(SETTINGS)
    (folder / "own.csv").write_text("Question;Answer\nWhat is the default hostname?;warden\n")
    arguments = ["learn", url, "-w", folder, "--student", student, "--tasks", folder / "own.csv"]
    command = [sys.executable, "-m", "footwork", *map(str, arguments), "--json"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any("Testing" in line for line in process.stderr)
        process.send_signal(signal.SIGKILL)
    before = stored_trajectories(folder)
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert finished.returncode == 0, finished.stderr
    return folder, arguments, json.loads(finished.stdout), before


def stored_trajectories(folder):
    with closing(sqlite3.connect(folder / "footwork.db")) as database:
        return database.execute("SELECT * FROM trajectories").fetchall()


def test_the_report_sets_controls_beside_the_model_and_keeps_exams_apart(learnt):
    folder, _, report, _ = learnt
    assert [(exam["synthetic"], exam["tasks"]) for exam in report["exams"]] == [
        (True, 4),
        (False, 1),
    ]
    assert all(exam["controls"].keys() == {"retrieval", "untrained"} for exam in report["exams"])
    assert report["exams"][1]["controls"]["retrieval"]["success"] == 1
    assert "Training did not help." in (folder / "report.md").read_text()
    assert "`footwork ask` uses retrieval alone" in (folder / "report.md").read_text()


def test_spare_time_goes_to_rl_which_is_not_kept_without_a_gain(learnt, run):
    folder, _, report, _ = learnt
    assert (report["rl"]["kept_step"], report["rl"]["dev_tasks"]) == (0, 2)
    assert "too hard" in (folder / "report.md").read_text()
    assert "too hard" in run("train", "rl", "-w", folder, "--minutes", 1)
    assert "holds no task with both" in run("train", "dpo", "-w", folder)
    assert run("status", "-w", folder, "--json")["model"] == report["model"]


def test_a_kill_loses_and_repeats_nothing(learnt):
    folder, _, _, before = learnt
    assert len(before) >= 26
    assert stored_trajectories(folder)[: len(before)] == before
    assert len(stored_trajectories(folder)) == 26 + 3 * 5


def test_learning_an_unchanged_site_again_redoes_nothing(learnt, run):
    folder, arguments, first, _ = learnt
    before = stored_trajectories(folder)
    again = run(*arguments, "--json")
    assert again["crawl"]["stored"]["count"] == 0
    assert (again["model"], again["training"]) == (first["model"], first["training"])
    assert stored_trajectories(folder) == before


def test_the_other_commands_read_what_learn_left(learnt, run, url):
    folder = learnt[0]
    status = run("status", "-w", folder, "--json")
    assert (status["pages"], status["tasks"], status["trajectories"]) == (59, 30, 26)
    hit = run("search", "frost_threshold", "-w", folder, "--json")[0]
    assert hit.keys() == {"url", "title", "snippet"}
    assert "frost_threshold" in run("page", hit["url"], "-w", folder).replace("\\", "")
    assert run("eval", "-w", folder, "--json")["tasks"] == 4
    asked = "ask", "What is the default hostname?", "-w", folder, "--json"
    assert (run(*asked)["answer"], run(*asked)["by"]) == ("warden", "retrieval")
    answer = run(*asked, "--model", learnt[2]["model"])
    assert (answer["answer"], answer["sources"]) == (None, [])  # A tiny student writes nonsense.


def test_the_model_folder_records_its_tools_and_format(learnt, run, tmp_path):
    model = shutil.copytree(learnt[2]["model"], tmp_path / "model")
    manifest = json.loads((model / "footwork.json").read_text())
    assert (manifest["format"], manifest["tools"]["reranker"]) == (1, "")
    (model / "footwork.json").write_text(json.dumps(manifest | {"format": 2}))
    assert "upgrade Footwork" in run("ask", "Why?", "-w", learnt[0], "--model", model)


def test_the_stages_run_one_by_one(run, url, student, tmp_path):
    (tmp_path / "footwork.toml").write_text(SETTINGS)
    assert run("crawl", url, "-w", tmp_path, "--json")["pages"] == 59
    assert "footwork tasks" in run("collect", "-w", tmp_path)
    assert run("tasks", "--count", 12, "-w", tmp_path, "--json")["by_split"]["train"] == 12
    assert "footwork collect" in run("train", "sft", "--student", student, "-w", tmp_path)
    assert run("collect", "-w", tmp_path, "--json")["trajectories"] == 14
    trained = run("train", "sft", "--student", student, "-w", tmp_path, "--json")
    assert trained["last_loss"] < trained["first_loss"]


def test_bad_input_gets_one_line_before_any_work(run, url, student, tmp_path):
    (tmp_path / "broken.jsonl").write_text('{"question": "Why?"\n')
    (tmp_path / "bare").mkdir()
    (tmp_path / "bare" / "index.html").write_text("<h1>Welcome</h1><p>More is coming soon.</p>")
    learn = partial(run, "learn", "-w", tmp_path / "workspace")
    errors = {
        "broken.jsonl": learn(url, "--tasks", tmp_path / "broken.jsonl"),
        "no-such-model": learn(url, "--student", tmp_path / "no-such-model"),
        "--minutes": learn(url, "--minutes", 0),
        "holds no pages": run("search", "frost", "-w", tmp_path / "workspace"),
        "no trained model": run("ask", "Why?", "-w", tmp_path / "workspace"),
        "not a workspace": run("status", "-w", tmp_path / "typo"),
        "too little to ask about": learn(tmp_path / "bare", "--student", student),
    }
    for cause, error in errors.items():
        assert error.startswith("error: ")
        assert cause in error
        assert "\n" not in error


def test_a_page_cannot_send_commands_to_the_terminal(run, tmp_path):
    folder = site_of(tmp_path, {"a.txt": "Pruning \x1b]0;title\x07 and \x9b2J notes"})
    for printed in (
        run("page", tmp_path / "site" / "a.txt", "-w", folder),
        run("search", "pruning", "-w", folder),
    ):
        assert "Pruning" in printed
        assert not {"\x1b", "\x07", "\x9b"} & set(printed)


def test_commands_that_run_no_model_do_not_import_torch(tmp_path):
    script = (
        "import sys, footwork, footwork.cli;"
        "footwork.crawl(sys.argv[1], sys.argv[2]); footwork.tasks(sys.argv[2]);"
        "sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, ORCHARD / "site", tmp_path], check=True)
