"""Questions by a task method of the user's, split by page as the teachers' are."""

from footwork.core.errors import SettingsError
from footwork.core.parts import Question, find_part
from footwork.core.records import AnswerCheck, Evidence, Hop, Task, digest
from footwork.store.workspace import Workspace
from footwork.synth.splits import split_pages


def own_questions(workspace: Workspace, method: str) -> list[Task]:
    written: list[Question] = list(find_part("task method", method)(iter(workspace.pages)))
    splits, clusters = split_pages(workspace, dict.fromkeys((q.url for q in written), method))
    tasks: dict[str, Task] = {}
    for given in written:
        if given.url not in clusters or given.answer not in given.quote:
            raise SettingsError(
                f"{method} wrote {given.question!r} with no evidence; give a stored page's url, "
                "and a quote that holds the answer."
            )
        evidence = (Evidence(url=given.url, quote=given.quote),)
        hop = Hop(question=given.question, wanted="answer", answer=given.answer, evidence=evidence)
        task = Task(
            id=digest(method, given),
            instruction=given.question,
            check=AnswerCheck(accepted=(given.answer,)),
            split=splits[given.url],
            method=method,
            kind=given.kind or method,
            cluster=clusters[given.url],
            evidence=evidence,
            hops=(hop,),
        )
        if tasks.setdefault(given.question, task).check != task.check:
            raise SettingsError(f"{method} gave {given.question!r} two answers; tell them apart.")
    if not tasks:
        raise SettingsError(f"{method} wrote no question; check it against `footwork page URL`.")
    return list(tasks.values())
