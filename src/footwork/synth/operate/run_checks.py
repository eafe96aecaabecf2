"""Making an executable check from a run that a judge has passed."""

from collections.abc import Sequence

from footwork.checks.sites import mentions
from footwork.checks.verdicts import check_outcome
from footwork.core.briefs import page_of
from footwork.core.records import LAST_PAGE, Move, SiteCheck, Step, Task, Trajectory
from footwork.core.site_map import Place, SiteMap
from footwork.core.turns import DONE
from footwork.synth.operate.rehearsal import rehearse
from footwork.teachers.model.operate.checks import is_sound
from footwork.web.browser.either import AnyBrowser


def fact_in(run: Trajectory) -> str | None:
    """The answer, unless it only says that the task is done."""
    answer = run.outcome.answer
    return None if answer is None or answer.casefold().strip(" .") == DONE else answer


def reading_check(task: Task, run: Trajectory, shows: Sequence[str]) -> SiteCheck | None:
    """The plainest check that passes the run, and fails at its start and one page short."""
    pages = [step.observation for step in run.steps]
    short = [page for page in pages if page_of(page.text) != page_of(pages[-1].text)]
    left = [page for page in short if page.url != pages[-1].url]
    last = str(run.outcome.state.get(LAST_PAGE, ""))
    phrases = tuple(phrase for phrase in shows if phrase.strip() and mentions(last, phrase))
    if fact := fact_in(run):
        candidates = [(SiteCheck(accepted=(fact,)), pages[:1])]
    else:
        # Scrolling after the last click is no part of the goal, so a miss lies before that click.
        acted = [s for s in run.steps[:-1] if s.turn.call and s.turn.call.name != "scroll"]
        stayed = [s.observation for s in acted[-1:] if s.observation in short]
        misses = [pages[0], *left[-1:], *stayed]
        candidates = [(SiteCheck(path=run.outcome.url, shows=s), misses) for s in ((), phrases)]
    for check, misses in candidates:
        if check_outcome(check, run.outcome).passed and is_sound(check, task.instruction, misses):
            return check
    return None


async def writing_check(
    browser: AnyBrowser, site_map: SiteMap, task: Task, run: Trajectory, writes: Sequence[int]
) -> SiteCheck | None:
    """Rehearse each step that wrote, with what was entered before it on the same page."""
    probes, untouched, start = [], {}, 0
    for end in writes:
        url = run.steps[end].observation.url or ""
        elsewhere = [n for n in range(start, end) if run.steps[n].observation.url != url]
        moves = tuple(map(_move, run.steps[max(elsewhere, default=start - 1) + 1 : end + 1]))
        place = Place(path=url, template="", title="", text="", controls=())
        if (rehearsal := await rehearse(browser, site_map, place, moves)) is None:
            return None
        typed = {move.arguments.get("text") for move in moves if move.action == "type"}
        if any(v in typed and not mentions(task.instruction, v) for v in rehearsal.probe.shows):
            return None  # Another run could do the task with other words.
        probes.append(rehearsal.probe)
        untouched[rehearsal.probe.path] = rehearsal.untouched
        start = end + 1
    check = SiteCheck(probes=tuple(probes))
    misses = [run.steps[number].observation for number in (0, writes[-1])]
    return check if is_sound(check, task.instruction, misses, untouched) else None


def _move(step: Step) -> Move:
    assert step.turn.call
    arguments = {name: value for name, value in step.turn.call.arguments.items() if name != "id"}
    return Move(action=step.turn.call.name, target=step.target, arguments=arguments)
