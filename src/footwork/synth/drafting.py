"""The stage in which a language model writes questions."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from footwork.core.records import Split, Task
from footwork.core.settings.synthesis import SynthSettings
from footwork.core.shelf import Shelf
from footwork.models.chat import Teacher
from footwork.store.workspace import Workspace
from footwork.synth.pool import Pool
from footwork.synth.splits import split_pages
from footwork.teachers.builtin.splits import HELD_OUT_FIRST
from footwork.teachers.model.drafts import Draft, Rejected
from footwork.teachers.model.duplicates import Asked
from footwork.teachers.model.library import Library
from footwork.teachers.model.proposer import ModelProposer
from footwork.web.index import Index

NOTE = "draft"

TRIES_PER_QUESTION = 4

_Slot = tuple[Split, int]


class Written(NamedTuple):
    """The questions that were kept, and the counts of what was not."""

    tasks: Sequence[Task]
    dropped: Counter[str]
    failed_rewrites: Counter[str]
    capped: bool


async def draft_questions(
    workspace: Workspace,
    teacher: Teacher,
    *,
    plan: str,
    wanted: Mapping[Split, int],
    settings: SynthSettings,
    pairs: Sequence[Task],
) -> Written:
    """Write until each split has its questions. Every try is stored under `plan`, and made once."""
    library = Library(
        workspace.pages,
        Index(workspace.database),
        *split_pages(workspace, {}),
        page_tokens=settings.page_tokens,
        seed=workspace.settings.seed,
    )
    proposer = ModelProposer(library, teacher, workspace.prompts, settings, pairs)
    methods = ("crawlqa", "e2hqa") if settings.method == "both" else (settings.method,)
    slots_made: list[_Slot] = []

    def place(slot: _Slot) -> tuple[str, Split, int]:
        return methods[slot[1] % len(methods)], slot[0], slot[1] // len(methods)

    def note(slot: _Slot) -> str:
        return " ".join(map(str, (NOTE, plan, *place(slot))))

    async def write(slot: _Slot) -> None:
        workspace.notes.put(note(slot), await proposer.draft(*place(slot)))

    def stored(slot: _Slot) -> Draft:
        return workspace.notes.get(note(slot), Draft) or Draft(
            rejection=Rejected("outage").rejection
        )

    pool = Pool(teacher, write)
    wanted = {split: count for split, count in wanted.items() if library.starts(split)}
    tried: Counter[Split] = Counter()
    written = _select(slots_made, stored, capped=False)
    while not pool.capped and (slots := _next_slots(wanted, written.tasks, tried)):
        tried.update(split for split, _ in slots)
        fresh = [slot for slot in slots if workspace.notes.get(note(slot), Draft) is None]
        await pool.run(fresh, "Writing questions")
        slots_made += (s for s in slots if not pool.capped or workspace.notes.get(note(s), Draft))
        written = _select(slots_made, stored, capped=pool.capped)
    return written


def _next_slots(
    wanted: Mapping[Split, int], tasks: Sequence[Task], tried: Counter[Split]
) -> list[_Slot]:
    """One try for each missing question, the splits in step, as the money may end at any point."""
    have = Counter(task.split for task in tasks)
    slots = [
        (split, number)
        for split, count in wanted.items()
        for number in range(
            tried[split], min(tried[split] + count - have[split], count * TRIES_PER_QUESTION)
        )
    ]
    return sorted(slots, key=lambda slot: slot[1] / wanted[slot[0]])


def _select(slots: Sequence[_Slot], stored: Callable[[_Slot], Draft], *, capped: bool) -> Written:
    """Of two questions that ask the same, the more held-out one stays."""

    def task_in(slot: _Slot) -> Task:
        task = stored(slot).task
        assert task
        return task

    kept: list[_Slot] = []
    written, asked = Written(Shelf(kept, task_in), Counter(), Counter(), capped), Asked()
    for slot in sorted(slots, key=lambda slot: (HELD_OUT_FIRST.index(slot[0]), slot[1])):
        draft = stored(slot)
        written.failed_rewrites.update(failure.reason for failure in draft.failed_rewrites)
        if draft.rejection:
            written.dropped[draft.rejection.reason] += 1
        elif draft.task and draft.task not in asked:
            asked.add(draft.task)
            kept.append(slot)
        else:
            written.dropped["duplicate"] += 1
    return written
