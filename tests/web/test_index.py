import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from footwork.core.records import Page
from footwork.store.pages import Pages
from footwork.web import index as index_module
from footwork.web import postings
from footwork.web.index import Index, index_entries
from footwork.web.terms import terms

TEXTS = {
    "wal": "max_wal_size\n: The default is 1 GB.\n\nfsync\n: Flushes writes.",
    "prose": "The max size of a WAL file is the max size of the disk.",
    "path": "Call `os.path.join` to combine paths.",
    "jobs": "Pass `--jobs` to run in parallel.",
    "work": "Jobs, jobs and more jobs.",
    "cafe": "The café is watering its 兰花 today.",
}


@pytest.fixture
def index(database):
    index = Index(database)
    for year, (url, markdown) in enumerate(TEXTS.items(), 2020):
        page = Page(url=url, title="Notes", markdown=markdown, year=year)
        index.put(Pages(database).put(page), index_entries(page))
    return index


def urls(matches):
    return [match.url for match in matches]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(max_wal_size),", "max_wal_size max wal size"),
        ("os.path.is_dir", "os.path.is_dir os path is_dir is dir"),
        ("--jobs=4", "--jobs jobs 4"),
        ("C++ C#", "c++ c c# c"),
        ("getElementById", "getelementbyid get element by id"),
        ("Café Ｘ", "cafe x"),
        ("用Go退款", "用 go 退 款 退款"),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected.split()


@pytest.mark.parametrize(
    ("query", "url"),
    [
        ("What is the default of max_wal_size?", "wal"),
        ("join", "path"),
        ("--jobs", "jobs"),
        ("watered cafes", "cafe"),
        ("花", "cafe"),
    ],
)
def test_the_best_match(index, query, url):
    assert urls(index.search(query, limit=1)) == [url]


def test_filters_apply_before_the_limit(index):
    assert urls(index.search("--jobs", limit=1, without={"jobs"})) == ["work"]
    assert urls(index.search("--jobs", limit=1, year=2024)) == ["work"]
    assert not index.search("--jobs", limit=1, year=10**30)


def test_pages_with_needs_one_passage_to_hold_everything(index):
    assert index.pages_with("max_wal_size", "1 GB") == ["wal"]
    assert (
        index.pages_with("fsync", "1 GB") == index.pages_with("notes") == index.pages_with() == []
    )


@settings(
    derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(st.lists(st.sampled_from([*"\"'*^:(){}-+\0\ud800_ ", "NEAR", "OR", "jobs"]) | st.text()))
def test_any_query_is_safe(index, pieces):
    assert len(index.search("".join(pieces), limit=2, without=pieces)) <= 2
    assert set(index.pages_with(*pieces)) <= set(TEXTS)


def test_scores_worked_out_ahead_are_those_of_fts5_and_go_when_a_page_changes(
    database, monkeypatch
):
    monkeypatch.setattr(index_module, "LARGE", 100)
    monkeypatch.setattr(postings, "_COMMON", 40)
    chance, index = random.Random(0), Index(database)
    words = ["the", "running", "runs", "max_size", "--jobs", "兰花", *(f"w{n}" for n in range(300))]

    def text(count):
        return " ".join(chance.choices(words, [1 / n for n in range(1, 307)], k=count))

    def put(url, markdown, year=None):
        page = Page(url=url, title=text(2), markdown=markdown, year=year)
        index.put(Pages(database).put(page), index_entries(page))

    for number in range(400):
        sections = (f"## {text(2)}\n\n{text(chance.choice([3, 30, 200]))}" for _ in range(4))
        put(f"page{number}", "\n\n".join(sections), 2020 + number % 3)
    filters = [{}, {"year": 2021}, {"without": [f"page{n}" for n in range(0, 400, 2)]}]
    queries = [(text(chance.randint(1, 6)), chance.choice(filters)) for _ in range(60)]
    plain = [index.search(query, limit=5, **only) for query, only in queries]
    index.prepare()
    assert database.execute("SELECT count(*) FROM postings").fetchone()[0] > 50
    for (query, only), expected in zip(queries, plain, strict=True):
        found = index.search(query, limit=5, **only)
        assert [m.score for m in found] == pytest.approx([m.score for m in expected], rel=1e-5)
        assert found[0].text == expected[0].text or expected[0].score < expected[1].score * 1.0001
    assert not index.search("absent", limit=5)
    put("new", "w1 w2 w3 novelty")
    assert urls(index.search("w1 w2 w3 novelty", limit=1)) == ["new"]
