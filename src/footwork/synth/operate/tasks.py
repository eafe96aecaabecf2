"""The built-in teacher's tasks, each with a check that has itself been tested."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from footwork.checks.sites import mentions
from footwork.checks.verdicts import check_outcome
from footwork.core.concurrency import despite_outages, together
from footwork.core.errors import OutageError, SiteError
from footwork.core.progress import progress
from footwork.core.records import LAST_PAGE, Outcome, Revision, SiteCheck, Task
from footwork.core.settings import Settings
from footwork.core.site_map import SiteMap
from footwork.core.turns import DONE
from footwork.synth.operate.rehearsal import rehearse
from footwork.teachers.builtin.operate.goals import Goal
from footwork.teachers.builtin.operate.proposer import propose
from footwork.web.browser.either import AnyBrowser

_MOST_WRITES = 0.2  # Of the tasks: each costs a rehearsal, and may have to run alone.
_FAILURES_OF_A_FUNCTION = 2


async def write_tasks(
    browser: AnyBrowser, site_map: SiteMap, settings: Settings, most: int
) -> list[Task]:
    """`browser` has the `surveying` settings. Tasks that write need one that allows it."""
    proposals = enumerate(propose(site_map, settings.seed))
    tasks: dict[int, Task] = {}
    writes_left = int(most * _MOST_WRITES) if browser.allow_writes else 0
    failures: list[str] = []

    async def work() -> None:
        nonlocal writes_left
        for number, (task, goal) in proposals:
            if len(tasks) >= most:
                return
            checked = None
            if not task.writes:
                checked = task if _is_sound(task, goal, site_map, {}) else None
            elif writes_left and failures.count(goal.function) < _FAILURES_OF_A_FUNCTION:
                writes_left -= 1
                with suppress(OutageError, SiteError):
                    checked = await despite_outages(
                        partial(_rehearsed, task, goal, browser, site_map)
                    )
                if checked is None:
                    failures.append(goal.function)
            if checked:
                tasks[number] = checked
                bar.update()

    with progress("Writing", unit="tasks", total=most) as bar:
        await together(browser.at_once, work)
        bar.total = bar.n
    return [tasks[number] for number in sorted(tasks)][:most]


def retarget(
    stranded: Sequence[Task], tasks: Sequence[Task], site_map: SiteMap, seed: int
) -> dict[str, Task]:
    """For tasks whose object proved absent, the same function on another object, by their ids.

    A task is retargeted once. One that writes has met its object in a rehearsal already.
    """
    waiting = [task for task in stranded if not task.revisions and not task.writes]
    taken, found = {task.id for task in tasks}, {}
    for spare, goal in propose(site_map, seed) if waiting else ():
        old = next((t for t in waiting if (t.cluster, t.kind) == (spare.cluster, spare.kind)), None)
        if old and spare.id not in taken and _is_sound(spare, goal, site_map, {}):
            waiting.remove(old)
            revision = Revision(instruction=old.instruction, reason="invalid goal")
            found[old.id] = spare.model_copy(update={"revisions": (revision,)})
    return found


async def _rehearsed(task: Task, goal: Goal, browser: AnyBrowser, site_map: SiteMap) -> Task | None:
    rehearsal = await rehearse(browser, site_map, goal.place, goal.moves)
    if rehearsal is None:
        return None
    route = (*task.route, *rehearsal.moves[len(goal.moves) :])
    task = task.model_copy(update={"route": route, "check": SiteCheck(probes=(rehearsal.probe,))})
    untouched = {rehearsal.probe.path: rehearsal.untouched}
    return task if _is_sound(task, goal, site_map, untouched) else None


def _is_sound(task: Task, goal: Goal, site_map: SiteMap, untouched: dict[str, str]) -> bool:
    """The check must fail a run that does nothing, stops just short, or echoes the task."""
    if task.check and any(mentions(task.instruction, answer) for answer in task.check.accepted):
        return False
    home = next(iter(site_map.places.values()))
    return task.check is not None and not any(
        check_outcome(
            task.check,
            Outcome(answer=DONE, url=place.path, state={LAST_PAGE: place.text, **untouched}),
        ).passed
        for place in (home, goal.place)
    )
