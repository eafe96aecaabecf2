import asyncio
import re
import tomllib
from collections import Counter
from importlib.resources import files

import pytest
from small_sites import ORCHARD, crawled

from footwork.core.records import Page
from footwork.core.settings.research import TaskSettings
from footwork.envs.research.ranking import stems
from footwork.envs.research.site import Site
from footwork.store.workspace import open_workspace
from footwork.synth.demonstrations import demonstration_run
from footwork.synth.questions import write_questions
from footwork.synth.splits import PageSplits
from footwork.teachers.builtin import shards
from footwork.teachers.builtin.catalogue import Catalogue, read_page
from footwork.teachers.builtin.questions import KINDS
from footwork.teachers.builtin.splits import assign_splits, cluster_pages

COUNTS = TaskSettings(train=200, dev=10, test=40)
TREES = """# Trees

Table: Tree varieties

| Variety | Fruit | Month | Stock |
| --- | --- | --- | --- |
| Ash Red | Apple | May | Dwarf One |
| Birch Gold | Apple | June | Tall Two |
| Cedar Green | Pear | May | Low Three |
| Dell Blue | Plum | June | Wide Four |
"""
STOCK = "# Dwarf One\n\n| | |\n| --- | --- |\n| Height | 2 m |\n"


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    with open_workspace(crawled(tmp_path_factory.mktemp("orchard"), ORCHARD / "site")) as opened:
        yield opened


@pytest.fixture(scope="module")
def tasks(workspace):
    return list(write_questions(workspace, COUNTS))


@pytest.fixture(scope="module")
def shown(workspace, tasks):
    run = demonstration_run(workspace, Site(workspace, workspace.settings.tools), "shown")
    return asyncio.run(run.play([task for task in tasks if task.split == "train"], "Showing"))


def answers(kind):
    pages = [
        Page(url=f"http://site.test/{n}", title="", markdown=text)
        for n, text in enumerate([TREES, STOCK])
    ]
    return {
        " / ".join(d.slots.values()): d.accepted[0]
        for d in KINDS[kind](Catalogue(map(read_page, pages)))
    }


def test_counts_range_over_the_table():
    found = answers("count")
    assert found["tree varieties"] == "4"
    assert found["tree varieties / fruit / Apple"] == "2"


def test_an_intersection_needs_both_its_values():
    assert answers("intersection") == {
        "variety / has Apple as its fruit and May as its month": "Ash Red",
        "variety / has Apple as its fruit and June as its month": "Birch Gold",
    }


def test_a_hop_follows_a_value_to_its_page():
    assert answers("multi-hop") == {"the stock of Ash Red / height": "2 m"}


def test_only_a_value_that_one_row_has_stands_for_it():
    found = answers("easy-to-hard")
    assert found["the variety whose stock is Low Three / fruit"] == "Pear"
    assert not any("whose fruit" in question or "whose month" in question for question in found)


def test_every_kind_is_written_and_a_third_takes_several_steps(tasks):
    assert {task.kind for task in tasks} == {*KINDS, "unanswerable"}
    assert sum(len(task.hops) > 1 for task in tasks) >= len(tasks) / 3


def test_questions_spread_over_the_site(tasks):
    pages = Counter(task.cluster for task in tasks if task.split == "train")
    assert len(pages) >= 25
    assert max(pages.values()) <= 2 * pages.total() / len(pages)


def test_training_never_rests_on_a_held_out_page(workspace, tasks):
    splits = workspace.notes.get("page splits", PageSplits).splits
    for task in tasks:
        used = {splits[evidence.url] for hop in task.hops for evidence in hop.evidence}
        assert used == {"train"} if task.split == "train" else task.split in used


def test_no_wording_serves_two_splits():
    text = files("footwork.teachers.builtin").joinpath("wordings.toml").read_text()
    for family in tomllib.loads(text).values():
        wordings = [*family["train"], *family["dev"], *family["test"]]
        assert len(set(wordings)) == len(wordings)


def test_easy_to_hard_keeps_its_chain_and_loses_the_name(tasks):
    for task in (task for task in tasks if task.kind == "easy-to-hard"):
        name = task.hops[-1].subject
        assert name in task.revisions[0].instruction
        assert not re.search(rf"(?<!\w){re.escape(name)}(?!\w)", task.instruction)


def test_the_same_seed_gives_the_same_questions(workspace, tasks):
    assert list(write_questions(workspace, COUNTS)) == tasks


def test_near_duplicates_share_a_split_and_splits_last():
    def page(name, lines):
        return Page(url=f"http://site.test/{name}", title="", markdown="\n".join(lines))

    pages = [page(n, [f"Line {line} of page {n}" for line in range(30)]) for n in range(40)]
    twins = [page(f"v2/{n}", [*pages[n].markdown.split("\n")[1:], "New"]) for n in range(40)]
    before = assign_splits(cluster_pages(pages), {}, {}, seed=0)
    after = assign_splits(cluster_pages(twins + pages), {}, before, seed=1)
    assert Counter(before.values()) == {"train": 29, "test": 8, "dev": 3}
    assert [after[twin.url] for twin in twins] == [before[page.url] for page in pages]
    assert after.items() >= before.items()


def test_most_demonstrations_pass_and_some_recover(shown):
    passed = [result for result in shown if result.passed]
    assert len(passed) >= 0.85 * len(shown)
    recovered = [
        result
        for result in passed
        if result.trajectory.outcome.answer
        and any(step.turn.thought.startswith("Not there") for step in result.trajectory.steps)
    ]
    assert recovered


def test_a_demonstration_uses_only_what_it_has_seen(shown):
    for task, trajectory, _ in shown:
        seen = task.instruction
        for step in trajectory.steps:
            seen += f"\n{step.observation.text}"
            if call := step.turn.call:
                words = call.arguments.get("goal") or " ".join(call.arguments["query"])
                assert stems(words) <= stems(seen)
                assert call.arguments.get("url", "") in seen
        assert (trajectory.outcome.answer or "") in seen


def test_an_unanswerable_question_is_searched_for_before_giving_up(shown):
    unanswerable = [result for result in shown if result.task.withheld]
    assert unanswerable
    for _, trajectory, _ in unanswerable:
        assert trajectory.stop_reason == "gave_up"
        assert sum(step.turn.call.name == "search" for step in trajectory.steps[:-1]) == 2


def test_in_shards_no_question_is_kept_that_the_whole_site_makes_ambiguous(tmp_path, monkeypatch):
    def page(number):  # Each pump is on two pages, and those of every third disagree.
        name, height = f"Pump {chr(65 + number % 12)}", number % 12 + (number % 3 == 0) * number
        text = f"# {name}\n\n| | |\n| --- | --- |\n| Height | {height + 2} m |\n"
        return Page(url=f"http://site.test/{number}", title="", markdown=text)

    pages = [page(number) for number in range(24)]
    splits = {each.url: "test" if n >= 18 else "train" for n, each in enumerate(pages)}

    def drafts(size):
        monkeypatch.setattr(shards, "SHARD_PAGES", size)
        with shards.Shards(len(pages), tmp_path) as dealt:
            dealt.read(pages)
            found = [dealt.drafts(n, dealt.catalogue(n), splits) for n in range(len(dealt))]
        return {(key, splits[url], d.accepted) for each in found for key, (url, d) in each.items()}

    whole = drafts(24)
    assert drafts(5) == whole
    assert Counter(split for _, split, _ in whole) == {"train": 4, "test": 4}


def test_more_shards_are_drawn_on_until_there_are_enough(workspace, tasks, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_PAGES", 15)
    written = list(write_questions(workspace, COUNTS))
    assert len({task.id for task in written}) == len(written) >= 0.8 * len(tasks)
