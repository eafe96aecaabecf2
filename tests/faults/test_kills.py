"""`kill -9` at random moments. FOOTWORK_KILLS sets how many there are in each stage."""

import os
import random
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from faulty import query, records, run_stage
from scripted_endpoint import ScriptedEndpoint
from scripted_operator import Operator
from scripted_teacher import PumpTeacher, configure, make_site
from small_app import SmallApp
from small_sites import ORCHARD
from tiny_student import make_tiny_student

KILLS = int(os.environ.get("FOOTWORK_KILLS", "1"))
SEED = os.environ.get("FOOTWORK_KILLS_SEED", "0")


@pytest.fixture
def compare(tmp_path):
    """Runs the stages unbroken and with kills, and gives the records, which must be the same."""

    def compare(settings, stages):
        chance, folders = random.Random(SEED), [tmp_path / "whole", tmp_path / "killed"]
        for folder in folders:
            folder.mkdir()
            configure(folder, settings)
        whole, killed = folders
        for name, arguments, options in stages:
            seconds = run_stage(name, *arguments, whole, **options)
            kills, longest = 0, 2 * seconds / (KILLS + 1)
            while kills < KILLS:
                moment = chance.uniform(0.2, 1) * longest
                if run_stage(name, *arguments, killed, kill_after=moment, **options):
                    longest /= 2
                else:
                    kills += 1
            run_stage(name, *arguments, killed, **options)
        found, expected = records(killed), records(whole)
        for kind in expected:
            assert found[kind] == expected[kind], kind
        # A call that was made again after its reply was stored would be settled twice.
        settled = query(killed, "SELECT count(*) FROM charges WHERE NOT estimated")
        assert settled == [(len(found["replies"]),)]
        compare.calls = sum(
            query(folder, "SELECT count(*) FROM charges")[0][0] for folder in folders
        )
        return found

    return compare


def test_research_with_a_model_teacher(compare, tmp_path):
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    site = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(Quiet, directory=make_site(tmp_path / "s"))
    )
    site.handle_error = lambda *_: None
    threading.Thread(target=site.serve_forever, daemon=True).start()
    with site, ScriptedEndpoint(PumpTeacher(), delay=0.03) as endpoint:
        named = {"teacher": "pump", "base_url": endpoint.url}
        found = compare(
            "[tasks]\ntrain = 20\ndev = 1\ntest = 3\n[teacher]\nmax_concurrency = 4\n",
            [
                ("crawl", [f"http://127.0.0.1:{site.server_port}/"], {}),
                ("tasks", [], named),
                ("collect", [], named),
                ("export", ["trajectories"], {}),
            ],
        )
        site.shutdown()
    assert len(found["trajectories"]) == len(found["fates"]) == 21
    assert len(endpoint.requests) <= compare.calls  # None went unbooked.


def test_research_from_pages_to_a_tested_student(compare, tmp_path):
    student = make_tiny_student(tmp_path / "student", texts=["The pump has a warranty."])
    found = compare(
        "[tasks]\ntrain = 12\ndev = 2\ntest = 6\n[train]\nepochs = 1\n",
        [
            ("crawl", [ORCHARD / "site"], {}),
            ("tasks", [], {}),
            ("collect", [], {}),
            ("curate_trajectories", [], {}),
            ("train_sft", [], {"student": str(student)}),
            ("eval", [None], {}),
        ],
    )
    assert found["files"] and len(found["trajectories"]) >= 20


@pytest.mark.parametrize("teacher", ["built-in", "model"])
def test_operating(compare, teacher):
    with SmallApp() as app, ScriptedEndpoint(Operator()) as endpoint:
        named = {"teacher": "operator", "base_url": endpoint.url} if teacher == "model" else {}
        found = compare(
            "[operate]\nactions = 16\ntasks = 6\nmax_steps = 5\nepisodes = 3\n" + app.isolation,
            [
                ("explore", [app.url], named | {"allow_writes": teacher == "built-in"}),
                ("tasks", [], named),
                ("collect", [], named),
            ],
        )
    assert found["maps"] and len(found["trajectories"]) >= 4
