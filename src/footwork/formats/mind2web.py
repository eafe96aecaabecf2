"""Online-Mind2Web's tasks, and the layout in which it takes results."""

import json
import shutil
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import BaseModel, Field

from footwork.core.briefs import step_briefs
from footwork.core.records import Task, Trajectory, digest
from footwork.store.blobs import Blobs


class Mind2WebRow(BaseModel):
    taskid: Annotated[str, Field(pattern=r"^[\w-]{1,100}$")]  # It names a folder.
    confirmedtask: Annotated[str, Field(pattern=r"\S")]
    website: Annotated[str, Field(pattern=r"^(https?://)?[\w.-]+(:\d+)?([/?#]\S*)?$")]
    level: str = ""

    def task(self) -> Task:
        start = self.website if "://" in self.website else f"https://{self.website}"
        site = urlsplit(start).netloc.removeprefix("www.")
        return Task(
            id=digest(self.taskid, self.confirmedtask, start),
            skill="operate",
            instruction=self.confirmedtask,
            start=start,
            number=self.taskid,
            site=site,
            cluster=site,
            difficulty=self.level,
            private=True,
        )


def write_result(folder: Path, task: Task, trajectory: Trajectory, blobs: Blobs) -> None:
    screens = folder / task.number / "trajectory"
    screens.mkdir(parents=True)
    for number, step in enumerate(trajectory.steps):
        if step.observation.image:
            picture = blobs.path(step.observation.image)
            shutil.copyfile(picture, screens / f"{number}_full_screenshot.png")
    briefs = zip(trajectory.steps, step_briefs(trajectory.steps), strict=True)
    actions = [brief for step, brief in briefs if step.turn.call]
    result = {
        "task_id": task.number,
        "task": task.instruction,
        "action_history": [brief["action"] for brief in actions],
        "thoughts": [brief["thought"] for brief in actions],
        "final_result_response": trajectory.outcome.answer or "",
    }
    (screens.parent / "result.json").write_text(json.dumps(result, indent=2))
