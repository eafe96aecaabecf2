"""The papers' experiments on the user's site. Every arm trains one base model and sits one exam."""

import copy
import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from footwork.core.errors import SettingsError
from footwork.core.progress import announce
from footwork.core.records import Task
from footwork.core.settings.operate import METHODS, OperateSettings
from footwork.evaluate.comparison import Comparison, compare_results
from footwork.evaluate.exams import Exam
from footwork.evaluate.overlap import repeats
from footwork.models.loading import sees_images
from footwork.pipeline import curation
from footwork.pipeline.data import demonstrated
from footwork.pipeline.evaluating import marking, stored
from footwork.pipeline.evaluating.examiner import UNTRAINED, Examiner
from footwork.pipeline.evaluating.marking import mark_alike
from footwork.pipeline.reinforcing import reinforce
from footwork.pipeline.state import read_state, update_state
from footwork.pipeline.student import Student, find_student
from footwork.pipeline.teaching import Teaching, require_teacher
from footwork.pipeline.training import choose_student, prepare_course, train_student
from footwork.rollout.episodes import Result
from footwork.store.workspace import Workspace

_SHARES = (100, 50, 25, 10, 4)
_BASELINES = ("synthagent", "self-instruct", "os-genesis", "explorer")
_ABLATIONS = ("synthagent", "no-categories", "no-task-refinement", "no-trajectory-refinement")
_BUILT_IN_ABLATIONS = {
    name: METHODS[name] for name in ("no-categories", "no-trajectory-refinement")
}
_RL_SECONDS = 45 * 60


class _Arm(NamedTuple):
    name: str
    workspace: Workspace
    lessons: list[Result]


@dataclass(frozen=True)
class _Experiment:
    workspace: Workspace
    exam: Exam
    teaching: Teaching | None
    base: str
    most_lessons: int | None

    @property
    def operates(self) -> bool:
        return read_state(self.workspace).skill == "operate"

    def scaling(self) -> Iterator[_Arm]:
        """Each smaller set is a part of the larger."""
        whole = self.arm("all").lessons
        for share in _SHARES:
            yield self.arm(f"{share}%")._replace(
                lessons=whole[: math.ceil(len(whole) * share / 100)]
            )

    def methods(self) -> Iterator[_Arm]:
        """WebDancer's baselines are the controls."""
        if self.operates:
            require_teacher(self.teaching, "Comparing with SynthAgent's baselines")
        yield from map(self._by_method, _BASELINES) if self.operates else [self.arm("trained")]

    def ablations(self) -> Iterator[_Arm]:
        if self.operates and self.teaching:
            yield from map(self._by_method, _ABLATIONS)
        elif self.operates:
            yield self.arm("all")
            yield self.arm("no-drills", self._branch("no-drills", operate={"drills": 0}))
            for name, changes in _BUILT_IN_ABLATIONS.items():
                yield self.arm(name, self._remade(self._branch(name, operate=changes)))
        else:
            yield self.arm("all")
            harder = {"easy-to-hard", "e2hqa"}
            yield self.arm("no-easy-to-hard", keeps=lambda t: not harder & {t.kind, t.method})
            yield self.arm("only-easy-to-hard", keeps=lambda t: bool(harder & {t.kind, t.method}))

    def cot(self) -> Iterator[_Arm]:
        from footwork.pipeline.operate import taught

        teaching = require_teacher(self.teaching, "Comparing chains of thought")
        for style in ("short", "long"):
            branch = self._branch(f"{style}-cot", teacher={"cot": style})
            own = replace(teaching, workspace=branch)
            if self.operates:
                taught.collect(own, sees_images(self.base))
            else:
                curation.collect(own)
            yield self.arm(f"{style}-cot", branch)

    def stages(self) -> Iterator[_Arm]:
        yield self.arm("sft")

    def arm(
        self,
        name: str,
        branch: Workspace | None = None,
        keeps: Callable[[Task], bool] = lambda _: True,
    ) -> _Arm:
        """No arm learns a task that repeats the exam's, or a function that it holds out."""
        branch, is_repeat = branch or self._branch(name), repeats(self.exam.tasks)
        held_out = {task.cluster for task in self.exam.tasks if self.exam.synthetic} - {""}
        lessons = [
            r
            for r in demonstrated(branch, "train")
            if r.passed
            and keeps(r.task)
            and r.task.cluster not in held_out
            and not is_repeat(r.task)
        ]
        random.Random(branch.settings.seed).shuffle(lessons)
        return _Arm(name, branch, lessons[: self.most_lessons])

    def _branch(self, name: str, **sections: dict[str, object]) -> Workspace:
        """The same database with other settings, and with its own current tasks and model."""
        branch, settings = copy.copy(self.workspace), self.workspace.settings
        changed = {
            key: getattr(settings, key).model_copy(update=to) for key, to in sections.items()
        }
        branch.settings, branch.state_note = settings.model_copy(update=changed), f"state {name}"
        update_state(branch, **dict(read_state(self.workspace)))
        return branch

    def _by_method(self, method: str) -> _Arm:
        """A method's choices hold here even over the workspace's own."""
        varied = {key for choices in METHODS.values() for key in choices} - {"actions"}
        usual = OperateSettings().model_dump(include=varied)
        branch = self._branch(method, operate=usual | METHODS[method] | {"method": method})
        return self.arm(method, self._remade(branch))

    def _remade(self, branch: Workspace) -> Workspace:
        from footwork.pipeline.operate import data, taught

        site_map, sees = data.current_map(branch), sees_images(self.base)
        teaching = self.teaching and replace(self.teaching, workspace=branch)
        # The user has agreed to this site being explored.
        data.explore(
            branch, site_map.start, allow_writes=site_map.writes, yes=True, teaching=teaching
        )
        if teaching:
            taught.write_tasks(teaching)
            taught.collect(teaching, sees)
        else:
            data.write_tasks(branch)
            data.demonstrate(branch, sees)
        return branch


_EXPERIMENTS = {
    "methods": _Experiment.methods,
    "ablations": _Experiment.ablations,
    "scaling": _Experiment.scaling,
    "cot": _Experiment.cot,
    "stages": _Experiment.stages,
}


def run_experiment(
    workspace: Workspace,
    name: str,
    exam: Exam,
    teaching: Teaching | None,
    student: str | None,
    most_lessons: int | None,
    seconds: float | None,
) -> Comparison:
    """`seconds` bounds each training run. The workspace's current model stays as it is."""
    if name not in _EXPERIMENTS:
        raise SettingsError(f"There is no experiment {name!r}; choose {', '.join(_EXPERIMENTS)}.")
    experiment = _Experiment(
        workspace, exam, teaching, choose_student(workspace, student), most_lessons
    )
    results: dict[str, list[Result]] = {}
    lessons, notes = {}, []

    def test(arm: _Arm, label: str, model: Student) -> None:
        examiner = Examiner(arm.workspace, model, [exam], teaching)
        [result] = examiner.results(model.model, {}, stored.default_name(f"{name}-{label}", exam))
        results[label] = stored.require(workspace, result.name).results(workspace)

    for arm in _EXPERIMENTS[name](experiment):
        if results and not arm.lessons:
            notes.append(f"{arm.name} has no trajectory to train on.")
            continue
        announce(f"Arm {arm.name}: {len(arm.lessons)} trajectories.")
        course = prepare_course(arm.workspace, experiment.base, arm.lessons)
        train_student(arm.workspace, course, [], seconds)
        lessons[arm.name], trained = len(course.lessons), find_student(arm.workspace)
        test(arm, arm.name, trained)
    if name == "stages":
        notes.append(reinforce(arm.workspace, trained, seconds or _RL_SECONDS, teaching).describe())
        test(arm, "sft+rl", find_student(arm.workspace))
    if name in ("stages", "methods"):
        controls = Examiner(arm.workspace, trained, [exam], teaching).controls()
        typed = {
            role: marking.checked(workspace, exam, each, role) for role, each in controls.items()
        }
        [marked], _ = mark_alike([typed], [teaching] if teaching else [], 0)
        results |= {"base" if r == UNTRAINED else r: m.sitting.results for r, m in marked.items()}
    comparison = compare_results(f"{name.capitalize()}, on {exam.name}", results)
    notes = [*exam.notes, *filter(None, notes), "Each arm is one training run, at one seed."]
    return comparison.model_copy(update={"lessons": lessons, "notes": tuple(notes)})
