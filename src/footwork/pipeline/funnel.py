"""The funnel and the RL pool of a workspace's current data, whichever teacher made it."""

from collections.abc import Iterator

from footwork.core.records import Task
from footwork.curate.funnel import Funnel, in_rl_pool, with_fates
from footwork.pipeline.attempts import Tried, read_attempts
from footwork.pipeline.data import all_questions
from footwork.pipeline.state import read_state
from footwork.store.workspace import Workspace


def store_question_funnel(workspace: Workspace, batch: str, funnel: Funnel) -> None:
    workspace.notes.put(f"funnel {batch}", funnel)


def read_funnel(workspace: Workspace) -> Funnel:
    """Counted from the stored questions, trajectories and rejections, so it is never stale."""
    tried = ((task.split, [a.fate for a in each]) for task, each in current_attempts(workspace))
    return with_fates(question_funnel(workspace), tried)


def question_funnel(workspace: Workspace) -> Funnel:
    batch = read_state(workspace).tasks
    count = workspace.tasks.count(batch or "")
    return workspace.notes.get(f"funnel {batch}", Funnel) or Funnel(written=count, questions=count)


def rl_pool(workspace: Workspace) -> Iterator[Task]:
    """The training questions of which no trajectory survived."""
    tried = current_attempts(workspace)
    return (task for task, each in tried if in_rl_pool(task.split, [a.fate for a in each]))


def current_attempts(workspace: Workspace) -> Tried:
    tasks = all_questions(workspace, "train", "dev")
    return read_attempts(workspace, read_state(workspace).demonstrations, tasks)
