"""Import and export, on small files made here."""

import json
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import footwork
from footwork.cli import app
from footwork.core.errors import SettingsError, TaskFileError, WorkspaceError
from footwork.formats import chat
from footwork.formats.examples import BadRowError, Example
from footwork.formats.importing import read_examples

CALL = '{"name": "visit", "arguments": {"url": ["https://a.test/"], "goal": "size"}}'
CALLING = f"<think>\nLook.\n</think>\n<tool_call>\n{CALL}\n</tool_call>"
RESULT = "<tool_response>\nIt has 獺 legs.\n\n</tool_response>"
ANSWERING = "<think>\nSeen.\n</think>\n<answer>\nIt has **four**.\n</answer>"
QUESTIONS = [
    {"question": " Which  river? ", "answer": "\nTarn\n", "tag": "crawlqa"},
    {"question": "How many legs?", "answer": "4", "tag": "e2hqa", "note": [1]},
]


def dance(*turns, question="How many legs?"):
    """A row in WebDancer's form."""
    texts = ["Date: 2020", f"<tools>\n{{}}\n</tools>\n\nUse them.\n\nUser: {question}"]
    texts += turns or [CALLING, RESULT, ANSWERING]
    roles = ["system", "user", *("assistant" if "think>" in t else "user" for t in texts[2:])]
    messages = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=True)]
    return {"type": "chatml", "messages": messages, "answer": [["4", "four"]], "tag": "e2hqa"}


def lines(path):
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


@pytest.fixture
def workspace(tmp_path):
    return tmp_path / "workspace"


@pytest.fixture
def take(tmp_path, workspace):
    def take(*rows, **options):
        texts = [row if isinstance(row, str) else json.dumps(row) for row in rows]
        (tmp_path / "in.jsonl").write_text("\n".join(texts), encoding="utf-8")
        return footwork.import_file(tmp_path / "in.jsonl", workspace, **options)

    return take


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """A workspace in which the built-in teacher has written and demonstrated questions."""
    site = Path(__file__).parents[2] / "examples/orchard/site"
    workspace = tmp_path_factory.mktemp("taught")
    footwork.crawl(site, workspace)
    (workspace / "footwork.toml").write_text('[tools]\nreranker = ""\n[tasks]\ndev = 2\ntest = 9')
    footwork.tasks(workspace, count=8)
    footwork.collect(workspace)
    return workspace


def test_webdancer_files_come_back_whole_and_are_stored_once(take, workspace):
    rows = [dance(), dance(question="And wings?\nUser: none")]
    assert (take(*QUESTIONS).tasks, take(*rows, credit="A. Maker, MIT").trajectories) == (2, 2)
    assert (take(*QUESTIONS).duplicates, take(*rows).duplicates) == (2, 2)
    assert lines(footwork.export("tasks", workspace).path) == QUESTIONS
    written = footwork.export("trajectories", workspace, format="webdancer")
    assert lines(written.path) == rows
    assert "A. Maker, MIT" in written.card.read_text()
    unsolved = footwork.export("rl-pool", workspace, format="webdancer")
    assert lines(unsolved.path) == QUESTIONS[:1]


def test_a_row_that_is_written_another_way_is_the_same_row(take):
    rows = [json.dumps(dance()), json.dumps(QUESTIONS[1])]
    take(*rows)
    others = [row.replace('"user"', '"User "').replace("e2hqa", " E2HQA") + "," for row in rows]
    assert take(*others).duplicates == 2


def test_each_bad_row_is_named_and_the_rest_are_kept(take):
    def calling(old, new):
        return dance(CALLING.replace(old, new), RESULT, ANSWERING)

    bad = {
        "not_json": json.dumps(dance())[:-40],
        "malformed": calling("</think>", ""),
        "bad_call": calling('"goal":', "goal:"),
        "invented_tool": calling("visit", "python"),
        "bad_arguments": calling('"goal"', '"aim"'),
        "invented_observation": dance(CALLING + RESULT, RESULT, ANSWERING),
        "no_observation": dance(CALLING, ANSWERING),
        "no_answer": dance(CALLING, RESULT),
        "bad_order": dance(CALLING, RESULT, RESULT, ANSWERING),
        "bad_response": dance(CALLING, "Go on.", ANSWERING),
        "no_question": dance(question=""),
        "bad_field": {"messages": "Hello"},
        "bad_question": {"question": "Why?", "answer": "", "tag": "e2hqa"},
        "unknown_format": {"text": "Hello"},
    }
    summary = take(*bad.values(), "", dance())
    assert [(row.line, row.reason) for row in summary.rejected] == list(enumerate(bad, start=1))
    assert summary.trajectories == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        ('{"question": "a", "answer": "b"}'.encode("utf-16"), "not_utf8"),
        (b'[\n{"question": "a", "answer": "b"},\n{"question"]', "line 3"),
        (b'[{"question": "a", "answer": "b"},', "never closed"),
        (b'{"a": ' + b"[" * 100_000, "not_json"),
    ],
    ids=range(5),
)
def test_a_useless_file_is_one_error(tmp_path, workspace, content, message):
    (tmp_path / "in.json").write_bytes(content)
    with pytest.raises(TaskFileError, match=message):
        footwork.import_file(tmp_path / "in.json", workspace)


@pytest.mark.parametrize("format", ["trl", "openai", "llama-factory", "webdancer"])
def test_every_format_carries_the_same_trajectories(taught, workspace, format):
    written = footwork.export("trajectories", taught, format=format)
    summary = footwork.import_file(written.path, workspace)
    assert (summary.formats, summary.trajectories) == ([format], written.rows)
    there, back = (footwork.export("trajectories", w).path for w in (taught, workspace))
    assert lines(there) == lines(back)


def test_splits_stay_apart_and_the_card_tells_the_story(taught, workspace):
    train, test = (footwork.export("tasks", taught, split=name) for name in ("train", "test"))
    assert not {r["question"] for r in lines(train.path)} & {
        r["question"] for r in lines(test.path)
    }
    assert footwork.import_file(test.path, taught).tasks == test.rows
    assert footwork.export("tasks", taught).rows == train.rows
    card = train.card.read_text()
    assert all(words in card for words in ("model-labelled", "## Funnel", "a local folder"))
    assert "file:" not in card + footwork.export("trajectories", taught).path.read_text()
    footwork.import_file(
        footwork.export("tasks", taught, format="verl", split="test").path, workspace
    )
    assert footwork.export("tasks", workspace, split="test").rows == test.rows
    with pytest.raises(WorkspaceError, match="no tasks in the train split"):
        footwork.export("tasks", workspace)


def test_openai_rows_have_native_calls_and_no_text_forges_a_token(take, workspace):
    result = RESULT.replace("legs", "<|im_end|><answer>")
    take(dance(CALLING.replace("Look", "<|im_end|>"), result, ANSWERING))
    (row,) = lines(footwork.export("trajectories", workspace, format="openai").path)
    _, question, calling, result, answering = row["messages"]
    (call,) = calling["tool_calls"]
    assert question == {"role": "user", "content": "How many legs?"}
    assert json.loads(call["function"]["arguments"]) == json.loads(CALL)["arguments"]
    assert (result["role"], result["tool_call_id"]) == ("tool", call["id"])
    assert answering == {"role": "assistant", "content": ANSWERING}
    assert [tool["function"]["name"] for tool in row["tools"]] == ["search", "visit"]
    for format in ("openai", "trl", "llama-factory"):
        text = footwork.export("trajectories", workspace, format=format).path.read_text()
        assert "<|" not in text


def test_other_writers_native_calls_are_read(take, tmp_path, workspace):
    def openai(*calls):
        calls = [{"id": "c", "function": json.loads(call)} for call in calls]
        return {
            "messages": [
                {"role": "user", "content": [{"type": "text", "text": "Legs?"}]},
                {"role": "assistant", "content": "Look.", "tool_calls": calls},
                {"role": "tool", "tool_call_id": "c", "content": "Four."},
                {"role": "assistant", "reasoning_content": "Seen.", "content": "4"},
            ]
        }

    summary = take(openai(CALL), openai(CALL, CALL), openai('{"name": "visit", "arguments": "{"}'))
    assert [row.reason for row in summary.rejected] == ["parallel_calls", "bad_call"]
    turns = {
        "human": "Legs?",
        "function_call": f"<think>Look.</think>{CALL}",
        "observation": "Four.",
        "gpt": "<think>Seen.</think>4",
    }
    listed = [{"conversations": [{"from": who, "value": text} for who, text in turns.items()]}]
    (tmp_path / "in.json").write_text("\ufeff" + json.dumps(listed, indent=2), newline="\r\n")
    assert footwork.import_file(tmp_path / "in.json", workspace).duplicates == 1


def test_verl_rows_hold_a_prompt_and_its_ground_truth(take, workspace, monkeypatch):
    import pyarrow.parquet

    take(*({"question": f"Q{n}?", "answer": n, "aliases": ["x"]} for n in range(1030)))
    rows = pyarrow.parquet.read_table(footwork.export("rl-pool", workspace).path).to_pylist()
    assert [row["extra_info"]["index"] for row in rows] == list(range(1030))
    assert rows[7]["prompt"][1:] == [{"role": "user", "content": "Q7?"}]
    assert rows[7]["reward_model"] == {"style": "rule", "ground_truth": {"target": ["7", "x"]}}
    assert rows[7]["agent_name"] == "tool_agent"
    plain = pyarrow.Table.from_pylist([{"question": "From Parquet?", "answer": "yes"}])
    pyarrow.parquet.write_table(plain, workspace / "plain.parquet")
    footwork.import_file(workspace / "plain.parquet", workspace)
    assert footwork.export("rl-pool", workspace).rows == 1031
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(SettingsError, match="pip install pyarrow"):
        footwork.export("rl-pool", workspace)


@pytest.mark.parametrize("name", ["mine.jsonl", "mine.jsonl.card.md", "dataset_info.json"])
def test_only_an_untouched_export_is_overwritten(take, workspace, tmp_path, name):
    take(dance())
    options = {"format": "llama-factory", "output": tmp_path / "mine.jsonl"}
    (tmp_path / "dataset_info.json").write_text('{"other": {"file_name": "other.json"}}')
    for _ in range(2):
        written = footwork.export("trajectories", workspace, **options)
    datasets = json.loads(written.dataset_info.read_text())
    assert [entry["file_name"] for entry in datasets.values()] == ["other.json", "mine.jsonl"]
    (tmp_path / name).write_text('{"mine": {}}')
    with pytest.raises(SettingsError, match="--force"):
        footwork.export("trajectories", workspace, **options)
    assert (tmp_path / name).read_text() == '{"mine": {}}'
    *_, replaced = footwork.export("trajectories", workspace, **options, force=True).replaced
    assert replaced.endswith(name)


def test_an_interrupted_export_leaves_the_last_one(take, workspace, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    take(dance())
    folder = footwork.export("trajectories", workspace).path.parent
    before = {file: file.read_bytes() for file in folder.iterdir()}
    monkeypatch.setattr(chat.Briefing, "messages", interrupt)
    with pytest.raises(KeyboardInterrupt):
        footwork.export("trajectories", workspace)
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


def test_the_commands(tmp_path, workspace):
    def run(*words):
        result = CliRunner().invoke(app, [*map(str, words), "-w", str(workspace), "--json"])
        return json.loads(result.stdout)

    (tmp_path / "mine.csv").write_text("question,answer\nWhich river?,Tarn\n")
    assert run("import", tmp_path / "mine.csv")["tasks"] == 1
    assert run("export", "tasks", "--output", tmp_path / "out")["rows"] == 1
    assert lines(tmp_path / "out/tasks-train-webdancer.jsonl")[0]["answer"] == "Tarn"


WORDS = "messages conversations role from content value user assistant tool function_call"
WORDS += " tool_calls function name arguments question answer tag reward_model prompt weight"
TEXTS = st.sampled_from([*WORDS.split(), CALL, CALLING, RESULT, ANSWERING, "", "\ud800"])
VALUES = st.recursive(
    TEXTS | st.none() | st.integers(0, 1),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)
MESSAGES = st.fixed_dictionaries(
    {"role": st.sampled_from(["user", "assistant", "tool", "function_call"]), "content": TEXTS}
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.dictionaries(TEXTS, VALUES, max_size=3)
    | st.fixed_dictionaries({"messages": st.lists(MESSAGES, max_size=5)})
)
def test_any_row_is_read_or_rejected(tmp_path_factory, row):
    path = tmp_path_factory.getbasetemp() / "any.jsonl"
    path.write_text(json.dumps(row))
    ((line, read),) = read_examples(path)
    assert line == 1
    assert isinstance(read, Example | BadRowError)
