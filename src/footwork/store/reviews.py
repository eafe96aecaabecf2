"""What a person has decided about tasks. The tasks themselves stay as they were written."""

from collections.abc import Iterable
from typing import Literal

from footwork.core.records import Record, Revision, Task, digest
from footwork.core.shelf import Shelf
from footwork.store.records import Notes, Tasks

PREFIX = "review "


class Review(Record):
    """A correction gives the instruction and the answer as they should be."""

    task_id: str
    decision: Literal["accepted", "rejected", "corrected", "none"]
    instruction: str = ""
    answer: str = ""

    def applied_to(self, task: Task) -> Task | None:
        """A corrected task is a new one, so nothing is learnt from the old one's trajectories."""
        if self.decision != "corrected":
            return None if self.decision == "rejected" else task
        changes: dict[str, object] = {
            "id": self.corrected_id,
            "instruction": self.instruction,
            "rewordings": (),
            "revisions": (*task.revisions, Revision(instruction=task.instruction, reason="review")),
        }
        if task.check and task.check.accepted and self.answer not in ("", *task.check.accepted):
            changes["check"] = task.check.model_copy(update={"accepted": (self.answer,)})
            last = [hop.model_copy(update={"answer": self.answer}) for hop in task.hops[-1:]]
            changes["hops"] = (*task.hops[:-1], *last)
        return task.model_copy(update=changes)

    @property
    def corrected_id(self) -> str:
        return digest(self.task_id, self.instruction, self.answer)


class Reviews:
    def __init__(self, notes: Notes) -> None:
        self._notes = notes

    def put(self, review: Review) -> None:
        self._notes.put(PREFIX + review.task_id, review)

    def by_task(self) -> dict[str, Review]:
        return {review.task_id: review for review in self._notes.all(PREFIX, Review)}

    def shelf(self, tasks: Tasks, rows: Iterable[tuple[int, str]]) -> Shelf[int, Task]:
        """Stored tasks as they have been reviewed, from their rows and ids."""
        reviews = self.by_task()
        rejected = {id for id, review in reviews.items() if review.decision == "rejected"}

        def load(row: int) -> Task:
            task = tasks.at(row)
            return (reviews[task.id].applied_to(task) or task) if task.id in reviews else task

        return Shelf([row for row, id in rows if id not in rejected], load)
