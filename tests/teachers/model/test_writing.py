"""Each method's logic and each of its rejections, against a scripted endpoint."""

import pytest
from scripted_endpoint import ScriptedEndpoint
from scripted_teacher import PumpTeacher, field, make_workspace, right_answer, with_teacher

from footwork.core.settings.synthesis import SynthSettings
from footwork.synth.drafting import draft_questions
from footwork.synth.splits import split_pages

EVERY_SPLIT = {"train": 8, "dev": 1, "test": 4}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return make_workspace(tmp_path_factory.mktemp("pumps"))


def write(workspace, method, wanted=None, **changes):
    """The questions, and the split of each page."""

    async def work(opened, teacher):
        written = await draft_questions(
            opened,
            teacher,
            plan=endpoint.url,
            wanted=wanted or {"train": 1},
            settings=SynthSettings(method=method),
            pairs=[],
        )
        return written._replace(tasks=list(written.tasks)), split_pages(opened, {})[0]

    with ScriptedEndpoint(PumpTeacher(**changes)) as endpoint:
        return with_teacher(workspace, endpoint, work)


def but(**fields):
    return lambda reply, _: reply | fields


def each(name, **fields):
    return lambda reply, _: reply | {name: [item | fields for item in reply[name]]}


def adding(name, words):
    return lambda reply, request: reply | {name: f"{reply[name]} {words(reply, request)}"}


def test_crawlqa_covers_the_kinds_and_keeps_to_the_splits(workspace):
    written, splits = write(workspace, "crawlqa", EVERY_SPLIT)
    train = [task for task in written.tasks if task.split == "train"]
    assert {task.kind for task in train} == {"multi-hop", "intersection", "count"}
    assert len({task.cluster for task in train}) >= 5
    for task in written.tasks:
        used = {splits[evidence.url] for evidence in task.evidence}
        assert task.split in used
        assert task.split == "test" or "test" not in used
        assert task.split != "train" or used == {"train"}


def test_count_questions_do_not_crowd_on_a_few_pages(workspace):
    written, _ = write(workspace, "crawlqa", {"train": 16})
    counts = [task.cluster for task in written.tasks if task.kind == "count"]
    assert len(set(counts)) == len(counts) >= 3


def test_paths_ignore_the_link_that_every_page_has(workspace):
    prompts = []
    write(
        workspace,
        "crawlqa",
        {"train": 12},
        crawlqa=lambda reply, r: prompts.append(r.text) or reply,
    )
    assert sum("<data>\nCare\n" in prompt for prompt in prompts) <= 1  # When it is the start.


def test_e2hqa_keeps_the_chain_and_the_answer(workspace):
    def second_round(reply, request):
        question = field("Question", request.text)
        if reply["entity"]:
            return reply
        well = question.split()[-2]
        return {"entity": well, "phrase": f"{well} wells", "query": "backup"}

    (task,) = write(workspace, "e2hqa")[0].tasks
    assert len(task.revisions) == 1
    assert task.hops[0].answer in task.revisions[0].instruction
    assert task.hops[0].answer not in task.instruction
    assert task.check.accepted == (right_answer(task.revisions[0].instruction),)

    class Twice(PumpTeacher):
        def describe(self, request):
            name = field("The name to replace", request.text)
            if not name.startswith("W7"):
                return super().describe(request)
            quotes = [{"page": 1, "quote": f"For backup {name}a"}]
            return {"plan": "", "quotes": quotes, "description": f"wells backed by {name}a"}

        def check(self, request):
            question = field("Question", request.text).replace("a?", "?")
            return super().check(request) | {"answer": right_answer(question)}

    async def work(opened, teacher):
        settings = SynthSettings(method="e2hqa")
        written = await draft_questions(
            opened, teacher, plan="twice", wanted={"train": 1}, settings=settings, pairs=[]
        )
        return list(written.tasks)

    with ScriptedEndpoint(Twice(choose=second_round)) as endpoint:
        (harder,) = with_teacher(workspace, endpoint, work)
    chain = [revision.instruction for revision in harder.revisions]
    assert chain == [task.revisions[0].instruction, task.instruction]
    assert (harder.check, len(harder.hops)) == (task.check, 3)


@pytest.mark.parametrize(
    ("reason", "changes"),
    [
        ("writer_declined", {"crawlqa": but(question="")}),
        ("quote_not_on_page", {"crawlqa": each("facts", quote="It floats.")}),
        ("leaks_answer", {"crawlqa": adding("question", lambda reply, _: reply["answer"])}),
        ("answer_not_in_quotes", {"crawlqa": but(answer="5 years")}),
        ("wrong_count", {"crawlqa": but(answer="3")}),
        ("one_page_is_enough", {"crawlqa": lambda r, _: r | {"facts": r["facts"][1:]}}),
        ("names_the_bridge", {"crawlqa": each("facts", finding="backup")}),
        ("not_self_contained", {"check": but(self_contained=False)}),
        ("answer_not_confirmed", {"check": but(answer="9")}),
        ("reply_malformed", {"crawlqa": lambda *_: "Sorry."}),
        ("no_verdict", {"check": lambda *_: "Sorry."}),
        ("known_without_tools", {"closed_book": lambda _, r: {"answer": right_answer(r.text)}}),
    ],
)
def test_crawlqa_rejections(workspace, reason, changes):
    written, _ = write(workspace, "crawlqa", **changes)
    assert "multi-hop" not in [task.kind for task in written.tasks]
    assert reason in written.dropped


@pytest.mark.parametrize(
    ("reason", "changes"),
    [
        ("entity_not_in_question", {"choose": but(phrase="the Osprey pump")}),
        ("quote_not_on_page", {"describe": each("quotes", quote="It floats.")}),
        (
            "keeps_entity",
            {"describe": adding("description", lambda _, r: field("replace", r.text))},
        ),
        ("leaks_answer", {"describe": adding("description", lambda _, r: field("answer", r.text))}),
        ("changes_answer", {"check": but(answer="9 months")}),
        ("ambiguous", {"check": but(ambiguous=True)}),
    ],
)
def test_e2hqa_rejections(workspace, reason, changes):
    written, _ = write(workspace, "e2hqa", **changes)
    assert not written.tasks
    assert reason in written.dropped
    assert reason in written.failed_rewrites


def test_a_question_is_never_in_two_splits(workspace):
    def same(reply, _):
        return (
            reply | {"question": "How many Kesdak parts are brass?"}
            if reply["answer"] == "2"
            else reply
        )

    written, _ = write(workspace, "crawlqa", EVERY_SPLIT, crawlqa=same)
    assert [task.split for task in written.tasks if task.kind == "count"] == ["test"]
    assert written.dropped["duplicate"]
