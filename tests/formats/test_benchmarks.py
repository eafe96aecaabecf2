import base64
import csv
import hashlib
import json
from itertools import cycle

import pyarrow as pa
import pytest
from arena import arena_task, page_test
from pyarrow import parquet
from workbooks import write_workbook

from footwork.core.errors import TaskFileError
from footwork.formats.benchmarks import read_benchmark
from footwork.formats.task_files import read_tasks

SITES = {"__SHOPPING__": "http://shop.test", "__GITLAB__": "http://forge.test"}


def saved(folder, rows, suffix="json"):
    path = folder / f"tasks.{suffix}"
    table = [list(rows[0]), *(list(row.values()) for row in rows)]
    if suffix == "csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(table)
    elif suffix == "parquet":
        parquet.write_table(pa.Table.from_pylist(rows), path)
    elif suffix == "xlsx":
        write_workbook(path, table)
    else:
        path.write_text("[\n" + ",\n".join(map(json.dumps, rows)) + "]")
    return path


def encrypted(text, canary="a canary"):
    key = hashlib.sha256(canary.encode()).digest()
    return base64.b64encode(bytes(a ^ b for a, b in zip(text.encode(), cycle(key)))).decode()


def test_webarena_tasks_get_their_sites_and_tabs(tmp_path):
    tabs = "__SHOPPING__/a |AND| __SHOPPING__/b"
    rows = [
        arena_task(1, "Post __GITLAB__/x", start=tabs, url="__SHOPPING__/c"),
        arena_task(2, "Walk", site="map", answers={"fuzzy_match": "N/A"}),
        arena_task(3, "Count", answers={"must_include": [12]}) | {"intent_template": "T"},
        arena_task(4, "Count again", answers={"exact_match": "3"}) | {"intent_template": "T"},
    ]
    name, (first, third, _), notes = read_benchmark(saved(tmp_path, rows), SITES)
    assert (name, first.instruction) == ("WebArena", "Post http://forge.test/x")
    assert (first.start, first.tabs) == ("http://shop.test/a", ("http://shop.test/b",))
    assert (first.check.url, third.check.includes) == ("http://shop.test/c", ("12",))
    assert notes == ["Left out, as [webarena.sites] gives no address for MAP: 1."]
    subset = read_benchmark(saved(tmp_path, rows), SITES, one_per_template=True).tasks
    assert [task.number for task in subset] == ["1", "3"]


def _html(**entry):
    return arena_task(2, "Go", html=[page_test("last", exact_match="x") | entry])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({k: v for k, v in arena_task(2, "Go", url="x").items() if k != "intent"}, "intent: it is"),
        (arena_task(2, "Go") | {"eval": {"eval_types": ["page_image_query"]}}, "eval_types"),
        (arena_task(2, "Go", url=""), "url_match needs reference_url"),
        (arena_task(2, "Go", answers={"must_exclude": ["x"]}), "must_exclude"),
        (arena_task(2, "Go", answers={}), "give exact_match"),
        (arena_task(1, "Go", url="x"), "line 2 has this task_id"),
        (_html(url="func:__import__('os').system('true')"), "the only functions are"),
        (_html(url="func:reddit_get_post_url(open('x'))"), "1 quoted arguments"),
        (_html(url="file:///etc/passwd"), "give an address"),
        (_html(locator="fetch('/x')"), "locator"),
    ],
)
def test_a_bad_row_is_refused_with_its_line_and_cause(tmp_path, row, cause):
    with pytest.raises(TaskFileError, match=f"line 3: .*{cause}"):
        read_benchmark(saved(tmp_path, [arena_task(1, "Fine", url="x"), row]), SITES)


@pytest.mark.parametrize(("suffix", "question"), [("csv", "problem"), ("xlsx", "Question")])
def test_browsecomp_is_decrypted_and_private(tmp_path, suffix, question):
    row = {question: encrypted("哪一年?"), "Answer": encrypted("1987"), "canary": "a canary"}
    [task] = read_benchmark(saved(tmp_path, [row], suffix), {}).tasks
    assert (task.instruction, task.check.accepted, task.private) == ("哪一年?", ("1987",), True)
    with pytest.raises(TaskFileError, match=r"line 2: .*does not decrypt"):
        read_benchmark(saved(tmp_path, [row | {"canary": "another"}], suffix), {})


@pytest.mark.parametrize("suffix", ["json", "parquet"])
def test_gaia_keeps_its_text_tasks(tmp_path, suffix):
    row = {"task_id": "a", "Question": "Who?", "Level": 2, "Final answer": "Oak", "file_name": ""}
    rows = [row, row | {"task_id": "b", "file_name": "b.mp3"}]
    _, [task], notes = read_benchmark(saved(tmp_path, rows, suffix), {})
    assert (task.difficulty, task.private, len(notes)) == ("level 2", True, 1)
    with pytest.raises(TaskFileError, match="withholds"):
        read_benchmark(saved(tmp_path, [row | {"Final answer": "?"}], suffix), {})


@pytest.mark.parametrize("case", [str, str.lower])
def test_webwalkerqa_in_either_case(tmp_path, case):
    info = {case("Hop"): "multi-source", case("Difficulty_Level"): "Hard"}
    row = {"Question": "Who?", "Answer": "Oak", "Root_Url": "https://a.test/", "Info": info}
    [task] = read_benchmark(saved(tmp_path, [{case(k): v for k, v in row.items()}]), {}).tasks
    assert (task.kind, task.difficulty, task.site) == ("multi-source", "hard", "a.test")


def test_simpleqa_has_its_topic(tmp_path):
    row = {"metadata": "{'topic': 'Art', 'urls': []}", "problem": "Who?", "answer": "Oak"}
    assert read_benchmark(saved(tmp_path, [row], "csv"), {}).tasks[0].kind == "Art"


def test_a_mind2web_id_cannot_name_another_folder(tmp_path):
    row = {"task_id": "../x", "confirmed_task": "Go", "website": "a.test", "level": "easy"}
    with pytest.raises(TaskFileError, match="taskid"):
        read_benchmark(saved(tmp_path, [row]), {})


def test_a_workbook_of_ones_own_reads_as_its_csv_does(tmp_path):
    rows = [{"Question": "How many, in all?", "Answer": 12, "Level": "Hard"}]
    assert read_benchmark(saved(tmp_path, rows, "xlsx"), {}) is None
    assert read_tasks(saved(tmp_path, rows, "xlsx")) == read_tasks(saved(tmp_path, rows, "csv"))
    for suffix in ("xlsx", "parquet"):
        (path := tmp_path / f"broken.{suffix}").write_text("question,answer")
        with pytest.raises(TaskFileError, match="is not a"):
            read_tasks(path)
