"""Seeded fuzzing. FOOTWORK_FUZZ multiplies the number of inputs."""

import json
import os
import posixpath
import random
import re
from contextlib import suppress
from urllib.parse import unquote, urlsplit

import pyarrow
import pytest
from pyarrow import parquet
from workbooks import write_workbook

from footwork.core.errors import FootworkError
from footwork.core.records import Observation, Step
from footwork.core.settings.web import CrawlSettings
from footwork.core.turns import parse_turn
from footwork.formats.benchmarks import read_benchmark
from footwork.formats.importing import read_examples
from footwork.formats.operate_tasks import read_operate_tasks
from footwork.formats.task_files import read_tasks
from footwork.web.guard import Guard
from footwork.web.urls import resolve

EFFORT = int(os.environ.get("FOOTWORK_FUZZ", "1"))
ODD = [
    *"\"'\\{}[],:;\t\n\r <>\0\ufeff\u202eé兰",
    "null",
    "true",
    "1e999",
    "NaN",
    "-0",
    "\\ud800",
    "[]",
]
ODD += ["{}", '""', "9" * 5000, "[" * 2000, '{"a":' * 500]


def mutations(seeds, pieces, count):
    """Each is a seed with a few pieces put in, cut out, swapped or repeated."""
    chance = random.Random(0)
    for _ in range(count * EFFORT):
        parts = re.findall(r'"[^"]*"|</?\w+>|\w+|.', chance.choice(seeds), re.DOTALL)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(parts) + 1)
            new = chance.choice([[], [chance.choice(pieces)], chance.choices(parts or [""], k=2)])
            parts[at : at + chance.choice([0, 1, 1, 3])] = new
        yield "".join(parts)


def test_the_turn_parser():
    seeds = [
        '<think>Look.</think>\n<tool_call>{"name": "visit", "arguments": {"url": "a", "n": [1]}}'
        "</tool_call>",
        "<think>Done.</think><answer>8 kB</answer>",
    ]
    tags = [f"<{end}{name}>" for end in ("", "/") for name in ("think", "answer", "tool_call")]
    actions = 0
    for text in mutations(seeds, [*ODD, *tags, "[" * 196 + "]" * 196], 4000):
        turn = parse_turn(text)
        assert turn.text == text and not (turn.call and turn.answer)
        if turn.call or turn.answer:
            actions += 1
            assert text.count("<tool_call>") + text.count("<answer>") == 1
        step = Step(observation=Observation(), turn=turn)
        assert Step.model_validate_json(step.model_dump_json()) == step
    assert actions > 100


QUESTION = {"question": "How big?", "answer": "8 kB", "aliases": ["8k"], "pages": ["a.html"]}
ACTION = {"task": "Water it.", "afterwards": {"path": "/plants/5", "shows": "Watered"}}
ARENA = {
    "task_id": 1,
    "intent": "Find it.",
    "intent_template_id": 2,
    "sites": ["shopping"],
    "start_url": "__SHOPPING__",
    "eval": {
        "eval_types": ["string_match", "program_html"],
        "reference_answers": {"must_include": ["a"]},
        "program_html": [{"url": "last", "locator": "", "required_contents": {"exact_match": "b"}}],
    },
}
TALK = {
    "messages": [
        {"role": "user", "content": "How big?"},
        {
            "role": "assistant",
            "content": '<think>Look.</think><tool_call>{"name": "search", "arguments": '
            '{"query": ["size"]}}</tool_call>',
        },
        {"role": "user", "content": "<tool_response>8 kB</tool_response>"},
        {"role": "assistant", "content": "<think>Seen.</think><answer>8 kB</answer>"},
    ]
}
OTHERS = [
    {"task_id": "a", "Question": "How big?", "Final answer": "8", "Level": 1, "file_name": ""},
    {"task_id": "a", "confirmed_task": "Go.", "website": "http://site.test/", "level": "easy"},
    {
        "question": "How big?",
        "answer": "8",
        "root_url": "http://site.test/",
        "info": {"lang": "en"},
    },
    {"problem": "QUJD", "answer": "QUJD", "problem_topic": "Art", "canary": "bird"},
    {"metadata": "{'topic': 'Art', 'urls': ['a']}", "problem": "How big?", "answer": "8"},
]
TABLE = 'Title\nquestion,answer,aliases\n"How big, then?",8 kB,"[\'8k\']"\nWhy?,not found,\n'
READERS = {
    "questions": (read_tasks, [QUESTION]),
    "operating": (lambda path: read_operate_tasks(path, "http://site.test/"), [ACTION]),
    "benchmarks": (
        lambda path: read_benchmark(path, {"__SHOPPING__": "http://shop.test"}),
        [ARENA, *OTHERS],
    ),
    "imports": (lambda path: list(read_examples(path)), [TALK, QUESTION]),
}


@pytest.mark.parametrize("kind", READERS)
def test_the_task_file_readers(kind, tmp_path):
    read, rows = READERS[kind]
    files = {"a.jsonl": [json.dumps(row) for row in rows], "a.json": [json.dumps(rows[:1])]}
    files["a.csv"] = [TABLE, "task,answer,path\nWater it.,,/plants\n"]
    accepted = 0
    for name, seeds in files.items():
        for text in mutations(seeds, ODD, 300):
            (tmp_path / name).write_text(text)
            with suppress(FootworkError):
                accepted += bool(read(tmp_path / name))
    assert accepted > 10


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx"])
def test_a_damaged_binary_file_is_read_or_refused(tmp_path, name):
    path, chance, refused = tmp_path / name, random.Random(0), 0
    if name == "a.xlsx":
        write_workbook(path, [["question", "answer"], ["How big?", 8]])
    else:
        parquet.write_table(pyarrow.Table.from_pylist([QUESTION]), path)
    whole = path.read_bytes()
    for _ in range(300 * EFFORT):
        data = bytearray(whole)
        data[chance.randrange(len(data))] = chance.randrange(256)
        path.write_bytes(data)
        try:
            read_tasks(path)
        except FootworkError:
            refused += 1
    assert refused


def test_a_workbook_with_a_cell_in_its_far_corner_is_refused_at_once(tmp_path):
    corner = "<row r='1048576'><c r='XFD1048576'><v>1</v></c></row>"
    write_workbook(tmp_path / "a.xlsx", [["question", "answer"], ["How big?", 8]], corner)
    with pytest.raises(FootworkError, match="far from its table"):
        read_tasks(tmp_path / "a.xlsx")


def test_no_link_that_is_followed_leaves_the_scope():
    """Judged apart from the guard, by a server that decodes, and takes \\ and ; as others do."""
    start = "https://site.test/docs/guide/"
    guard = Guard("https://site.test/docs/", CrawlSettings(exclude=("/docs/private/",)))
    seeds = ["../a/b.html?x=1#y", "https://site.test/docs/a", "//site.test:443/docs/../docs/a"]
    seeds += ["/docs/private/a", "/docs/a/%2e%2e/b"]
    pieces = [
        *"/\\.@:;?#%[] \t\n\0。／．ß",
        "..",
        "../",
        "%2e",
        "%2E%2E",
        "%2f",
        "%5c",
        "%25",
        "%00",
    ]
    pieces += ["other.test", "site.test", "http:", "file:", "javascript:", "docs", "private", "%70"]
    followed = 0
    for link in mutations(seeds, pieces, 10_000):
        if (url := resolve(start, link)) and guard.refusal(url) is None:
            followed += 1
            parts = urlsplit(url)
            assert (parts.scheme, parts.netloc) == ("https", "site.test"), link
            plain = re.sub(r";[^/]*", "", unquote(parts.path).replace("\\", "/"))
            path = posixpath.normpath(plain) + "/"
            assert path.startswith("/docs/"), (link, url)
            assert not path.startswith("/docs/private/") or path == "/docs/private/", (link, url)
    assert followed > 1000
