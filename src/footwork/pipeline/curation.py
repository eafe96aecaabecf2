"""Trajectories from a model teacher, and the filter over any run."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from footwork.checks import judge
from footwork.core.errors import ModelError, OutageError, WorkspaceError
from footwork.core.records import Task, digest
from footwork.core.shelf import in_step
from footwork.curate import review
from footwork.curate.filter import Filter
from footwork.curate.funnel import Funnel
from footwork.envs.research import summariser
from footwork.envs.research.own_parts import tools_for
from footwork.envs.research.site import open_site
from footwork.models.chat import CostCapError, Teacher
from footwork.models.chat.asking import Asker, NoVerdictError
from footwork.pipeline.attempts import use_curation
from footwork.pipeline.blocking import run_blocking
from footwork.pipeline.changes import begin
from footwork.pipeline.data import CollectSummary, all_questions, left_over
from footwork.pipeline.funnel import read_funnel
from footwork.pipeline.state import read_state, update_state
from footwork.pipeline.teaching import Teaching, require_teacher
from footwork.store.workspace import Workspace
from footwork.synth import sampling
from footwork.synth.pool import Pool

STAGE = "curation"
COLLECTION_STAGES = (sampling.STAGE, STAGE, summariser.STAGE)
SAMPLED = "sampled-"  # How the name of a model teacher's run starts.


class Collected(NamedTuple):
    run: str
    capped: bool
    outages: int


def collect(teaching: Teaching, share: float = 1.0) -> CollectSummary:
    """Sample and filter trajectories for the training and dev questions, imported ones too."""
    workspace = teaching.workspace
    splits = [all_questions(workspace, "train"), all_questions(workspace, "dev")]
    if not any(splits):
        raise WorkspaceError(f"{workspace.folder} holds no tasks; run `footwork tasks` first.")
    collected = sample(teaching, in_step(*splits), share)  # The money may end at any point.
    update_state(workspace, demonstrations=collected.run)
    funnel = read_funnel(workspace)
    require_survivors(teaching, funnel, collected)
    notice = teaching.cut_short("Collection") if collected.capped else left_over(collected.outages)
    return CollectSummary(trajectories=funnel.sampled, kept=funnel.kept, notice=notice)


def sample(teaching: Teaching, tasks: Sequence[Task], share: float) -> Collected:
    """The run is named without its tasks, so any set of them reuses what it holds."""
    workspace, settings = teaching.workspace, teaching.workspace.settings

    async def work() -> Collected:
        async with (
            teaching.open(share, COLLECTION_STAGES) as teacher,
            open_site(workspace, settings.tools, teacher.reader) as site,
        ):
            run = SAMPLED + digest(site.fingerprint(), solver_identity(teaching))
            begin(workspace, "Collection", run)
            keeps = _filter(workspace, run, teaching, teacher).keeps
            sampler = sampling.Sampler(workspace, teacher, site, run, keeps)
            pool = await sampler.sample(tasks)
            return Collected(run, pool.capped, pool.left)

    return run_blocking(work())


def solver_identity(teaching: Teaching) -> str:
    settings, prompt = (
        teaching.workspace.settings,
        teaching.workspace.prompts.source(sampling.PROMPT),
    )
    style = settings.teacher.cot, settings.teacher.tool_calls, settings.agent.max_steps
    return digest(teaching.identity("solver"), style, prompt)


def require_survivors(teaching: Teaching, funnel: Funnel, collected: Collected) -> None:
    if funnel.kept:
        return
    if collected.capped:
        raise CostCapError(teaching.cut_short("Collection"))
    if collected.outages:
        raise OutageError(
            f"{teaching.model} keeps failing; when it is back, the same command resumes."
        )
    cause = f"mostly {funnel.biggest_loss()}" if funnel.sampled else "no episode was finished"
    raise ModelError(
        f"No trajectory of {teaching.model} survived the filter ({cause}); name a stronger "
        "teacher, or relax [curate] as docs/model-teacher.md describes."
    )


def curate(workspace: Workspace, teaching: Teaching | None) -> Funnel:
    """Filter the stored trajectories under the present settings. None is sampled."""
    run = read_state(workspace).demonstrations
    if run is None:
        raise WorkspaceError(f"{workspace.folder} holds no trajectories; run `footwork collect`.")
    if run.startswith(SAMPLED):
        require_teacher(teaching, "Judging a model's trajectories")
    tasks = all_questions(workspace, "train", "dev")

    async def sift(sieve: Filter, task: Task) -> None:
        for trajectory, _ in workspace.trajectories.attempts(run, task.id):
            with suppress(NoVerdictError):
                await sieve.keeps(task, trajectory)

    async def by_rule() -> None:
        rules = _filter(workspace, run, None, None)
        for task in tasks:
            await sift(rules, task)

    async def with_judge(teaching: Teaching) -> None:
        async with teaching.open() as teacher:
            pool = Pool(teacher, partial(sift, _filter(workspace, run, teaching, teacher)))
            await pool.run(tasks, "Curating")
            if pool.capped:
                raise CostCapError(teaching.cut_short("Curation"))

    run_blocking(with_judge(teaching) if teaching else by_rule())
    return read_funnel(workspace)


def _filter(
    workspace: Workspace, run: str, teaching: Teaching | None, teacher: Teacher | None
) -> Filter:
    """The filter of the present settings, which becomes the one that counts for the run."""
    prompts, settings = workspace.prompts, workspace.settings.curate
    sources = [prompts.source(name) for name in (judge.PROMPT, review.PROMPT)]
    name = digest(run, settings, teaching and (teaching.identity("judge"), sources))
    begin(workspace, "Curation", name)
    use_curation(workspace, run, name)
    asker = Asker(teacher.judge, prompts, STAGE) if teacher else None
    return Filter(name, workspace.notes, tools_for(workspace.settings.tools), settings, asker)
