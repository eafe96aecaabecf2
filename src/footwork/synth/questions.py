"""The stage that writes a workspace's questions."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from footwork.checks.verdicts import check_outcome
from footwork.core.errors import SiteError
from footwork.core.progress import progress
from footwork.core.records import Outcome, Page, Split, Task, digest
from footwork.core.settings.research import TaskSettings
from footwork.store.workspace import Workspace
from footwork.synth.splits import split_pages
from footwork.teachers.builtin.catalogue import Catalogue
from footwork.teachers.builtin.proposer import BuiltinProposer
from footwork.teachers.builtin.shards import Shards
from footwork.web.index import Index

MIN_TRAIN_TASKS = 8


def write_questions(workspace: Workspace, counts: TaskSettings) -> Iterator[Task]:
    """Questions for each split, from the built-in teacher. It uses no more shards than needed."""
    wanted: dict[Split, int] = {"test": counts.test, "dev": counts.dev, "train": counts.train}
    proposed: Counter[Split] = Counter()
    made: Counter[Split] = Counter()
    asked: set[str] = set()
    with Shards(len(workspace.pages), workspace.folder) as shards:
        shards.read(_with_progress(workspace))
        for number in range(len(shards)):
            if proposed >= Counter(wanted):
                break
            catalogue = shards.catalogue(number)
            if not number:
                splits, clusters = split_pages(workspace, _strata(catalogue))
            drafts = shards.drafts(number, catalogue, splits)
            drafts = {key: place for key, place in drafts.items() if digest(key) not in asked}
            asked.update(map(digest, drafts))
            index, seed = Index(workspace.database), workspace.settings.seed
            proposer = BuiltinProposer(drafts, index, splits, clusters, seed)
            for split, count in wanted.items():
                for task in proposer.propose(split, count - proposed[split]):
                    proposed[split] += 1
                    if _check_works(task):
                        made[split] += 1
                        yield task
    if made["train"] < min(MIN_TRAIN_TASKS, counts.train) or not made["test"]:
        raise SiteError(
            f"The site has too little to ask about: {len(workspace.pages)} pages gave "
            f"{made['train']} training and {made['test']} test questions; start from a wider part "
            "of it, with tables, definitions or reference pages."
        )


def _with_progress(workspace: Workspace) -> Iterator[Page]:
    with progress("Reading facts", unit="pages", total=len(workspace.pages)) as bar:
        for page in workspace.pages:
            yield page
            bar.update()


def _strata(catalogue: Catalogue) -> dict[str, str]:
    """The sort of facts that each page mostly holds."""
    sorts: dict[str, Counter[str]] = defaultdict(Counter)
    for subject in catalogue.subjects:
        if subject.facts or subject.description:
            both = bool(subject.facts and subject.description)
            sorts[subject.url][f"{subject.source} {both}"] += 1
    return {url: found.most_common(1)[0][0] for url, found in sorts.items()}


def _check_works(task: Task) -> bool:
    """Whether the task's check passes the right answer, and fails silence and a near miss."""
    assert task.check
    answer = task.hops[-1].answer
    right = Outcome(gave_up=True) if task.withheld else Outcome(answer=answer)
    near_miss = Outcome(answer=answer if task.withheld else f"1{answer}")
    passes = [check_outcome(task.check, run).passed for run in (right, Outcome(), near_miss)]
    return passes == [True, False, False]
