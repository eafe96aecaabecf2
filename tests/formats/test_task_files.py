import csv
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from footwork.core.errors import TaskFileError
from footwork.core.records import Evidence
from footwork.formats.sheets import MAX_MEGABYTES
from footwork.formats.task_files import read_tasks

ROWS = [
    {
        "question": "Which release?",
        "answer": "3.10",
        "aliases": ["v3.10", "x"],
        "pages": ["a.html"],
    },
    {"question": "Où est-il?", "answer": None},
]
JSONL = "\n".join(map(json.dumps, ROWS))
CSV = "question,answer,aliases,pages\nWhich release?,3.10,v3.10|x,a.html\nOù est-il?,not found,,\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tasks")

    def read(name, content):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_tasks(folder / name)

    return read


def test_rows_become_test_tasks(read):
    first, second = read("q.jsonl", JSONL)
    assert (first.instruction, first.method, first.split) == ("Which release?", "user", "test")
    assert first.check.accepted == ("3.10", "v3.10", "x")
    assert (first.evidence, first.cluster) == ((Evidence(url="a.html"),), "a.html")
    assert (second.check.accepted, second.cluster) == ((), second.id)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.csv", CSV),
        ("q.CSV", "\ufeff" + CSV.replace("\n", "\r\n")),
        ("q.csv", CSV.replace("\n", "\r")),
        ("q.csv", "sep=;\n" + CSV.replace(",", ";")),
        ("q.tsv", CSV.replace(",", "\t")),
        ("q.csv", CSV.replace(",", " , ")),
        ("q.csv", 'Our 5" questions,,,\n,,,\n' + CSV.replace("\n", "\n\n,,,\n")),
        ("q.csv", CSV.replace("question,answer", "Query,Expected Answer")),
        ("q.csv", CSV.replace("v3.10|x", "\"['v3.10', 'x']\"")),
        ("q.csv", CSV + CSV),
        ("q.csv", CSV.replace("ù", "u\u0300")),
        ("q.jsonl", "\ufeff" + JSONL.replace('"3.10"', "3.10").replace("\n", "\r\n\r\n")),
        ("q.jsonl", JSONL.replace('"answer"', '"prompt": {"ignored": 1}, "ANSWER"')),
        ("q.json", JSONL),
        ("q.json", json.dumps(ROWS, indent=2)),
        ("q.json", json.dumps({"version": 1, "tags": ["a"], "questions": ROWS})),
    ],
)
def test_files_as_people_save_them_give_the_same_tasks(read, name, content):
    assert read(name, content) == read("clean.jsonl", JSONL)


@pytest.mark.parametrize(
    ("fields", "accepted"),
    [
        ({"answer": 0}, ("0",)),
        ({"answer": False}, ("false",)),
        ({"answer": "null"}, ("null",)),
        ({"answer": "[]", "aliases": "||"}, ("[]", "||")),
        ({"answer": ["a", 2]}, ("a, 2",)),
        ({"answers": ["a", 2]}, ("a", "2")),
        ({"answer": "Not found."}, ()),
        ({"answer": "", "kind": "unanswerable"}, ()),
    ],
)
def test_forms_of_an_answer(read, fields, accepted):
    (task,) = read("q.json", json.dumps({"question": "?"} | fields))
    assert task.check.accepted == accepted


@pytest.mark.parametrize(
    ("pages", "quotes", "evidence"),
    [("ab", "xy", ["ax", "by"]), ("a", "xy", ["ax", "ay"]), ("ab", "x", ["a", "b"])],
)
def test_quotes_go_with_their_pages(read, pages, quotes, evidence):
    (task,) = read("q.json", json.dumps(ROWS[0] | {"pages": [*pages], "quotes": [*quotes]}))
    assert [item.url + item.quote for item in task.evidence] == evidence


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("q.csv", CSV + '"Two\nlines?",x\nWhy?,\n', "line 6: the answer is empty"),
        ("q.csv", CSV + "Why?,N/A\n", "line 4: the answer N/A may be a placeholder"),
        ("q.csv", CSV + ",12\n", "line 4: there is no single question"),
        ("q.csv", CSV + "How many?,1,000,,\n", "line 4: there are more cells"),
        ("q.csv", CSV + '"Why?,x\nHow?,y\n', "line 4: a cell cannot be read"),
        ("q.csv", CSV + "Which release?,4\n", "line 4: line 2 has this question too"),
        ("q.csv", "q,gold,target\nWhy?,1,2", "line 2: both 'gold' and 'target'"),
        ("q.csv", "Why?,12\n", "line 1: no row names the columns"),
        ("q.csv", CSV.encode("cp1252"), "line 3: this is not UTF-8"),
        ("q.csv", "question,answer\n", "holds no questions"),
        ("q.jsonl", JSONL + "\n{oops}", "line 3: this is not JSON"),
        ("q.json", '[\n{"q": "?", "a": 1},\n{"q": "!"}]', "line 3: the answer is empty"),
        ("q.json", '{"q": "?", "a": NaN}', "line 1: the answer is empty"),
        ("q.json", '{"q": "?", "a": 1, "a": 2}', "both 'a' and 'a'"),
        ("q.json", '{"q": "?", "a": {"text": 1}}', "'a' is not text"),
        ("q.json", '{"q": "\\ud800", "a": 1}', "'q' is not text"),
        ("q.json", '{"q": "?", "a": null, "aliases": ["x"]}', "aliases but no answer"),
        ("q.json", '["Why?"]', "not an object"),
        pytest.param("q.json", "[" * 100_000, "nested too deeply", id="deep"),
        ("q.ods", b"PK", "unknown type"),
    ],
)
def test_a_doubtful_file_is_refused_in_one_line(read, name, content, message):
    with pytest.raises(TaskFileError, match=message) as caught:
        read(name, content)
    assert name in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_missing_or_huge_file_is_refused(tmp_path):
    path = tmp_path / "q.csv"
    with pytest.raises(TaskFileError, match="cannot be read"):
        read_tasks(path)
    with path.open("wb") as file:
        file.truncate(MAX_MEGABYTES * 10**6 + 1)
    with pytest.raises(TaskFileError, match="larger than"):
        read_tasks(path)


@settings(derandomize=True, deadline=None)
@given(st.sampled_from([("q.csv", CSV), ("q.json", JSONL)]), st.integers(0, 150), st.data())
def test_a_damaged_file_is_read_or_refused(read, sample, position, data):
    name, text = sample
    damage = data.draw(st.text("\"',;|[]{}:\\\n\r\x00 a1", max_size=6))
    try:
        assert read(name, text[:position] + damage + text[position + 1 :])
    except TaskFileError as error:
        assert "\n" not in str(error)


@settings(derandomize=True, deadline=None)
@given(st.text("ab\"',;|\t\n 中"), st.sampled_from(",;\t|"))
def test_any_cell_survives_any_separator(tmp_path_factory, text, separator):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("q", "a"), (f"<{text}>", f"({text})")])
    (task,) = read_tasks(path)
    assert task.instruction.split() == f"<{text}>".split()
    assert task.check.accepted[0].split() == f"({text})".split()
