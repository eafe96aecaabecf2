"""The judge in evaluation, and the teacher's reader in every stage that uses tools."""

import asyncio

import pytest
from scripted_endpoint import ScriptedEndpoint
from scripted_teacher import PRICES, PumpTeacher, configure, field, make_workspace
from typer.testing import CliRunner

import footwork
from footwork.cli import app
from footwork.core.errors import SettingsError
from footwork.core.records import AnswerCheck, Outcome, Task, Trajectory, Verdict
from footwork.pipeline.data import demonstrated
from footwork.pipeline.evaluating.examiner import mark_alike
from footwork.pipeline.evaluating.sitting import Sitting
from footwork.pipeline.teaching import named_teacher, working_site
from footwork.rollout.episodes import Result
from footwork.store.workspace import open_workspace

TASK = Task(id="q", instruction="Which pump?", check=AnswerCheck(accepted=("Marlin",)))
COUNTS = "[tasks]\ntrain = 2\ndev = 1\ntest = 1\n"


def failed(policy, answer):
    trajectory = Trajectory(
        id=policy,
        task_id="q",
        policy=policy,
        instruction="",
        steps=(),
        outcome=Outcome(answer=answer),
        stop_reason="answered",
    )
    return [Result(TASK, trajectory, Verdict(passed=False))]


def test_every_policy_is_judged_alike_or_none_is(tmp_path):
    answers = {"model": "It is Marlin", "control": "It is Marlin", "wrong": "Kesdak", "odd": "Hm"}
    results = {
        policy: Sitting(policy, [], failed(policy, answer)) for policy, answer in answers.items()
    }
    script = PumpTeacher(
        judge=lambda reply, r: "?" if field("Candidate", r.text) == "Hm" else reply
    )
    workspace = make_workspace(tmp_path, PRICES)
    with ScriptedEndpoint(script) as endpoint, open_workspace(workspace, "write") as opened:

        def verdicts_within(cap):
            [marked], _ = mark_alike(
                [results], [named_teacher(opened, "pump", endpoint.url, cap)], 0
            )
            last = {policy: each.sitting.results[0].verdict for policy, each in marked.items()}
            return {policy: verdict and verdict.passed for policy, verdict in last.items()}

        assert verdicts_within(0.001) == dict.fromkeys(answers, False)
        verdicts = verdicts_within(None)
    assert verdicts == {"model": True, "control": True, "wrong": False, "odd": None}


def test_the_summarising_visit_is_the_same_in_collection_and_use(tmp_path):
    workspace, teacher = make_workspace(tmp_path), PumpTeacher()
    configure(workspace, f'reader = "model"\n{COUNTS}')

    def script(request):
        if "BEGIN PAGE" in request.text:
            return {
                "evidence": ["has a warranty of"],
                "summary": "The reader spoke.",
            }
        return teacher(request)

    async def summary(opened, teaching):
        async with working_site(opened, opened.settings.tools, teaching) as site:
            return (await site.read(await site.page("Marlin.html"), "warranty")).summary

    with ScriptedEndpoint(script) as endpoint:
        for stage in (footwork.tasks, footwork.collect):
            stage(workspace, teacher="pump", base_url=endpoint.url)
        with open_workspace(workspace) as opened:
            seen = demonstrated(opened, "train")[0].trajectory.steps[-1].observation.text
            assert "The reader spoke." in seen
            teaching = named_teacher(opened, "pump", endpoint.url, None)
            assert "The reader spoke." in asyncio.run(summary(opened, teaching))
            with pytest.raises(SettingsError, match="name a teacher"):
                asyncio.run(summary(opened, None))


def test_the_preview_command_stops_before_the_run(tmp_path):
    workspace = make_workspace(tmp_path, COUNTS + PRICES)
    with ScriptedEndpoint(PumpTeacher()) as endpoint:
        options = ["-w", str(workspace), "--teacher", "pump", "--base-url", endpoint.url]
        shown = CliRunner().invoke(app, ["learn", str(tmp_path / "site"), "--preview", *options])
    assert "That costs about $" in shown.stdout
    assert footwork.status(workspace).model is None
