"""Settings of the `operate` skill."""

from typing import Literal, Self

from pydantic import Field, PositiveInt

from footwork.core.defaults import MAX_STEPS
from footwork.core.errors import SettingsError
from footwork.core.records import Record

_A_MINUTE = {"actions": 7, "tasks": 7}
_LEAST = 30

_UNREFINED = {"refine_tasks": "never", "refine_trajectories": False}
METHODS: dict[str, dict[str, object]] = {
    "synthagent": {},
    "no-categories": {"exploration": "random"},
    "no-task-refinement": {"refine_tasks": "never"},
    "no-trajectory-refinement": {"refine_trajectories": False},
    "self-instruct": _UNREFINED | {"actions": 1, "tasks_from": "examples"},
    "os-genesis": _UNREFINED | {"exploration": "random"},
    "explorer": _UNREFINED | {"actions": 1, "tasks_from": "home", "refine_tasks": "always"},
}


class OperateSettings(Record):
    """`[operate]`"""

    actions: PositiveInt = 300  # That exploration takes.
    exploration: Literal["categorised", "random"] = "categorised"
    tasks: PositiveInt = 240  # At most, in all splits.
    max_steps: int = Field(15, ge=1, le=MAX_STEPS)
    episodes: PositiveInt = 4  # Run at once.
    refine_trajectories: bool = True
    drills: int = Field(4, ge=0)  # For each distinct step that the built-in teacher takes.

    # For a model teacher.
    method: str = "synthagent"  # A preset for the keys that are left unset.
    tasks_from: Literal["edges", "home", "examples"] = "edges"
    refine_tasks: Literal["conflict", "always", "never"] = "conflict"
    max_rewrites: PositiveInt = 3  # Of one task, at conflicts.
    teacher_screenshots: bool = False  # Even if the student sees none.

    def sized_for(self, minutes: float) -> Self:
        """With the amounts that the user left unset fitted to a run of this length."""
        unset = _A_MINUTE.keys() - self.model_fields_set
        sizes = {name: max(_LEAST, int(_A_MINUTE[name] * minutes)) for name in unset}
        return self.model_copy(update=sizes)

    def preset(self, method: str | None = None) -> Self:
        """With a method's choices for what the user left unset."""
        method = method or self.method
        if method not in METHODS:
            raise SettingsError(f"There is no method {method!r}; choose {', '.join(METHODS)}.")
        unset = {k: v for k, v in METHODS[method].items() if k not in self.model_fields_set}
        return self.model_copy(update=unset | {"method": method})
