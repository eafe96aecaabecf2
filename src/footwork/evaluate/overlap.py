"""Test tasks that the training data gives away."""

from collections.abc import Callable, Sequence

from footwork.core.records import Record, Task
from footwork.evaluate.scores import Result, score
from footwork.teachers.model.duplicates import Asked

_LISTED = 5


class Overlap(Record):
    tasks: list[str]  # Their instructions, or the numbers or ids of private ones.
    success_without: float | None

    def describe(self) -> str:
        rest = "" if self.success_without is None else f" Without them: {self.success_without:.0%}."
        heading = f"Test tasks that repeat a training task: {len(self.tasks)}.{rest}"
        return "\n".join([heading, *(f"- {' '.join(t.split())}" for t in self.tasks[:_LISTED])])


def repeats(training: Sequence[Task]) -> Callable[[Task], bool]:
    """A question repeats one that is worded much alike and has its answer. A task in the browser
    repeats one with its words, or with the same page or change to end in."""
    asked = Asked(task for task in training if task.skill == "research")
    known = {key for task in training if task.skill == "operate" for key in _keys(task)}
    return lambda task: task in asked if task.skill == "research" else bool(_keys(task) & known)


def find_overlap(results: Sequence[Result], training: Sequence[Task]) -> Overlap | None:
    is_repeat = repeats(training)
    found = {task.id: task for task, _, _ in results if is_repeat(task)}
    if not found:
        return None
    return Overlap(
        tasks=[(t.number or t.id) if t.private else t.instruction for t in found.values()],
        success_without=score([each for each in results if each[0].id not in found]).success,
    )


def _keys(task: Task) -> set[str]:
    wordings = (task.instruction, *task.rewordings)
    keys = {" ".join(text.casefold().strip(" .?").split()) for text in wordings}
    check = task.check
    return keys | ({check.model_dump_json()} if check and not check.accepted else set())
