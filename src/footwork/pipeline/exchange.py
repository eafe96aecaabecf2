"""`footwork export`: a workspace's questions and trajectories, as other tools' files."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from footwork.core.defaults import DEFAULT_WORKSPACE
from footwork.core.errors import SettingsError, WorkspaceError
from footwork.core.records import Record, Skill, Split, Task, Trajectory, digest
from footwork.formats import chat, verl, webdancer
from footwork.formats.destination import Destination
from footwork.formats.steps import Screenshots, StepRows
from footwork.pipeline import data
from footwork.pipeline.data_card import Contents, data_card
from footwork.pipeline.funnel import read_funnel, rl_pool
from footwork.pipeline.imported import Imported
from footwork.pipeline.state import read_state
from footwork.pipeline.student import untrained
from footwork.rollout.episodes import Result
from footwork.store.workspace import Workspace, open_workspace

_FORMATS = {  # The first is the default.
    "trajectories": ("trl", "openai", "llama-factory", "webdancer"),
    "tasks": ("webdancer", "verl"),
    "rl-pool": ("verl", "webdancer"),
}
_CHAT_ROWS = {
    "trl": chat.trl_row,
    "openai": chat.openai_row,
    "llama-factory": chat.llama_factory_row,
}
_MASK_HISTORY = "Train with `mask_history: true`: only the last turn of a row is to be learnt."

_Item = tuple[Task, Trajectory | None]


@dataclass(frozen=True)
class _Layout:
    """The shape that all rows of a file have."""

    skill: Skill
    by_step: bool  # A row for each step, and not for each trajectory.
    images: bool

    @classmethod
    def of(cls, items: Iterable[_Item]) -> _Layout:
        operates = images = masks = False
        for task, trajectory in items:
            operates |= task.skill == "operate"
            for step in trajectory.steps if trajectory else ():
                images |= bool(step.observation.image)
                masks |= not step.supervised
        return cls("operate" if operates else "research", operates or images or masks, images)


class ExportSummary(Record):
    """`replaced` names what `force` overwrote that was not an earlier export."""

    rows: int
    format: str
    split: Split
    path: Path
    card: Path
    dataset_info: Path | None
    replaced: list[str]
    images: Path | None = None  # The folder of screenshots that rows name.
    notice: str = ""

    def describe(self) -> str:
        lines = [f"Wrote {self.rows} {self.split} rows ({self.format}) to {self.path}"]
        lines.append(f"Data card: {self.card}")
        if self.dataset_info:
            lines.append(f"Listed as {self.path.stem} in {self.dataset_info}")
        if self.images:
            lines.append(f"Screenshots: {self.images}")
        if self.notice:
            lines.append(self.notice)
        return "\n".join(lines + [f"Replaced: {name}" for name in self.replaced])


def export(
    what: str,
    workspace: str | Path = DEFAULT_WORKSPACE,
    *,
    format: str | None = None,
    output: str | Path | None = None,
    split: Split = "train",
    force: bool = False,
) -> ExportSummary:
    """Write one split of the kept `trajectories`, the `tasks`, or the `rl-pool` among them.

    `output` is a file, or a folder for it; by default the workspace's `exports`.
    """
    _check_choice("WHAT", what, _FORMATS)
    format = format or _FORMATS[what][0]
    _check_choice(f"--format for {what}", format, _FORMATS[what])
    _check_choice("--split", split, data.SPLITS)
    with open_workspace(workspace) as opened:
        name = f"{what}-{split}-{format}.{'parquet' if format == 'verl' else 'jsonl'}"
        path = _path(output or f"{opened.folder}/exports/", name)
        opened.database.execute("BEGIN")  # One view of the workspace, while another command writes.
        layout, items = _items(opened, what, split)
        if layout.by_step and format not in _CHAT_ROWS:
            raise SettingsError(
                f"The {format} format holds only research questions and their whole trajectories, "
                f"in text; export these as `trajectories` with --format {', '.join(_CHAT_ROWS)}."
            )
        entry, notice = None, ""
        if format == "llama-factory":
            entry = chat.llama_factory_entry(path.name, images=layout.images)
            notice = _MASK_HISTORY * (layout.by_step and layout.skill == "research")
        destination = Destination(path, entry, force=force)
        if (first := next(items, None)) is None:
            raise WorkspaceError(
                f"{opened.folder} holds no {what} in the {split} split; run `footwork tasks` and "
                "`footwork collect`, or `footwork import FILE`."
            )
        contents = Contents(layout.skill, layout.by_step, layout.images)
        counted = _counted(chain([first], items), contents)
        with destination.draft() as draft:
            if layout.by_step:
                shots = Screenshots(opened.blobs, destination.images) if layout.images else None
                _write_steps(opened, counted, format, draft, layout.skill, shots)
            else:
                _write(opened, counted, format, draft)
            title = f"Footwork {layout.skill} {what} ({format})"
            destination.publish(draft, _card(opened, contents, title, split, notice))
    return ExportSummary(
        rows=contents.rows,
        format=format,
        split=split,
        path=path,
        card=destination.card,
        dataset_info=destination.index,
        replaced=destination.replaced,
        images=destination.images if layout.images and format != "openai" else None,
        notice=notice,
    )


def _check_choice(option: str, given: str, choices: Iterable[str]) -> None:
    if given not in choices:
        raise SettingsError(f"{option} cannot be {given!r}; choose from {', '.join(choices)}.")


def _path(output: str | Path, name: str) -> Path:
    """Trainers choose their reader by a file's suffix, so a name without one is a folder's."""
    path = Path(output).expanduser()
    if path.is_dir() or str(output).endswith("/") or not (path.suffix or path.exists()):
        return path / name
    if (path.suffix == ".parquet") != name.endswith(".parquet"):
        raise SettingsError(f"This format needs a {Path(name).suffix} file; rename --output.")
    return path


def _lessons(workspace: Workspace, split: Split) -> tuple[_Layout, Iterator[_Item]]:
    """Imported trajectories are whole research in text, so the workspace's own set the layout."""
    layout = _Layout.of(_kept(data.each_demonstrated(workspace, split)))
    wanted = split == "train" and layout.skill == "research"
    imported = Imported(workspace).lessons() if wanted else ()
    return layout, _kept(chain(data.each_demonstrated(workspace, split), imported))


def _kept(results: Iterable[Result]) -> Iterator[_Item]:
    return ((result.task, result.trajectory) for result in results if result.passed)


def _items(workspace: Workspace, what: str, split: Split) -> tuple[_Layout, Iterator[_Item]]:
    if what == "trajectories":
        return _lessons(workspace, split)
    tasks = data.all_questions(workspace, split)
    layout = _Layout.of([(task, None) for task in tasks[:1]])
    return layout, (
        (task, None) for task in (tasks if what == "tasks" else _pool(workspace, split))
    )


def _pool(workspace: Workspace, split: Split) -> Iterator[Task]:
    imported = workspace.reviews.shelf(workspace.tasks, Imported(workspace).question_rows("train"))
    taken = {digest(task.instruction) for task, _ in _lessons(workspace, "train")[1]}
    for task in chain(rl_pool(workspace), imported):
        if (
            task.split == split
            and task.check
            and taken.isdisjoint([digest(task.instruction), task.id])
        ):
            taken.add(task.id)
            yield task


def _counted(items: Iterable[_Item], contents: Contents) -> Iterator[_Item]:
    for item in items:
        contents.count(*item)
        yield item


def _briefing(workspace: Workspace, skill: Skill) -> chat.Briefing:
    return chat.Briefing(untrained(workspace, "", skill).tools, workspace.prompts)


def _write(workspace: Workspace, items: Iterable[_Item], format: str, path: Path) -> None:
    briefing, imported = _briefing(workspace, "research"), Imported(workspace)
    if format == "verl":
        rows = (verl.prompt_row(task, briefing, index) for index, (task, _) in enumerate(items))
        verl.write_rows(rows, path)
        return
    with path.open("w", encoding="utf-8") as file:
        for task, trajectory in items:
            original = format == "webdancer" and imported.original((trajectory or task).id)
            text = original or json.dumps(
                _row(task, trajectory, format, briefing), ensure_ascii=False
            )
            file.write(f"{text}\n")


def _write_steps(
    workspace: Workspace,
    items: Iterable[_Item],
    format: str,
    path: Path,
    skill: Skill,
    screenshots: Screenshots | None,
) -> None:
    steps = StepRows(_briefing(workspace, skill), workspace.settings.agent.window, screenshots)
    with path.open("w", encoding="utf-8") as file:
        for _, trajectory in items:
            for row in steps.rows(trajectory, format) if trajectory else ():
                file.write(f"{json.dumps(row, ensure_ascii=False)}\n")


def _row(
    task: Task, trajectory: Trajectory | None, format: str, briefing: chat.Briefing
) -> chat.Row:
    if trajectory is None:
        return webdancer.question_row(task)
    if format == "webdancer":
        return webdancer.trajectory_row(task, trajectory, briefing)
    return _CHAT_ROWS[format](trajectory, briefing)


def _card(workspace: Workspace, contents: Contents, title: str, split: Split, notice: str) -> str:
    return data_card(
        contents,
        title=title,
        split=split,
        splits={name: len(data.all_questions(workspace, name)) for name in data.SPLITS},
        urls=workspace.pages.urls(),
        funnel=read_funnel(workspace).describe() if read_state(workspace).tasks else "",
        sources=Imported(workspace).sources(),
        notice=notice,
    )
