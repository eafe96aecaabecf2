"""Tasks in WebArena's format on the example forge or shop, which must be running.

    source examples/forge/.state/login.env
    python benchmarks/webarena_examples.py forge

A scripted endpoint plays each task in WebArena's grammar. For each evaluator there is a plan that
should pass, and one that should fail.
"""

import json
import sys
import tempfile
from pathlib import Path

from example_apps import APPS, workspace_for

import footwork
from footwork.pipeline.evaluating import stored
from footwork.store.workspace import open_workspace

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from arena import Planner, arena_task, page_test
from scripted_endpoint import ScriptedEndpoint

STARS = page_test(
    "__GITLAB__/forge-admin?tab=stars",
    "document.querySelector('.flex-list').outerText",
    must_include=["tidewatch"],
)
PARTNERS = page_test("__SHOPPING__/dashboard/partners/", must_include=["Acme Tea"])
# The site's name, and for each task its start, evaluator, right plan and wrong plan.
CASES = {
    "forge": (
        "gitlab",
        [
            (
                "Who owns tidewatch?",
                "/explore/repos",
                {"answers": {"exact_match": "lantern"}},
                ["stop [lantern]"],
                ["stop [lantern and others]"],
            ),
            (
                "List the organisations.",
                "/explore/repos",
                {"url": "__GITLAB__/explore/organizations"},
                ["click [{Organizations}]", "stop"],
                ["click [{Users}]", "stop"],
            ),
            (
                "Star this repository.",
                "/lantern/tidewatch",
                {"html": [STARS]},
                ["click [{Star}]", "stop"],
                ["stop"],
            ),
        ],
    ),
    "shop": (
        "shopping",
        [
            (
                "What is the status of order 10033?",
                "/dashboard/orders/10033/",
                {"answers": {"must_include": ["Shipped"]}},
                ["stop [It has been shipped.]"],
                ["stop [Pending]"],
            ),
            (
                "Open the form for a new partner.",
                "/dashboard/partners/",
                {"url": "__SHOPPING__/dashboard/partners/create/"},
                ["click [{Create new partner}]", "stop"],
                ["stop"],
            ),
            (
                "Add the partner Acme Tea.",
                "/dashboard/partners/create/",
                {"html": [PARTNERS]},
                ["type [{Name}] [Acme Tea]", "stop"],
                ["type [{Name}] [Acme Tea] [0]", "stop"],
            ),
        ],
    ),
}


def main(app, folder):
    site, cases = CASES[app]
    workspace_for(app, folder, f"[webarena.sites]\n{site} = '{APPS[app]}'\n")
    rows, plans = [], {}
    for intent, path, evaluator, right, wrong in cases:
        for text, plan in ((intent, right), (f"{intent} (Done wrong.)", wrong)):
            row = arena_task(len(rows), text, site, f"__{site.upper()}__{path}", **evaluator)
            rows.append(row | {"storage_state": f"./.auth/{site}_state.json"})
            plans[text] = plan
    (file := folder / "tasks.json").write_text(json.dumps(rows))
    with ScriptedEndpoint(Planner(plans)) as endpoint:
        options = {"model": "planner", "model_url": endpoint.url, "style": "webarena"}
        result = footwork.eval(file, folder, allow_writes=True, **options)
    with open_workspace(folder) as workspace:
        for task, run, verdict in stored.require(workspace, result.name).results(workspace):
            print(f"{task.instruction}: {run.stop_reason}, {verdict.passed}, {verdict.reason}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
