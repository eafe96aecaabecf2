"""The chat endpoint and the MCP server, through their official clients, and what else is served."""

import asyncio
import json
import sys
from itertools import cycle, islice

import httpx2
import mcp
import openai
import pytest
from serving import running

import footwork
from footwork.core.errors import SettingsError
from footwork.core.protocols import History
from footwork.core.records import Observation
from footwork.models.policy import LocalPolicy
from footwork.pipeline.student import find_student
from footwork.serve.running import run_server
from footwork.store.workspace import open_workspace

DEFAULTS = {"frost_threshold": "1.5 °C", "thaw_margin": "2 °C", "wind_cutoff": "16 km/h"}
SIXTEEN = list(islice(cycle(DEFAULTS), 16))
TOKEN = "a token of enough length"


def asking(text):
    return {"model": "any", "messages": [{"role": "user", "content": text}]}


@pytest.fixture
async def chat(trained, elsewhere):
    async with (
        running(run_server, "chat", trained, model_url=elsewhere.url) as url,
        openai.AsyncOpenAI(base_url=url, api_key="none", max_retries=0) as client,
    ):
        yield client


async def test_sixteen_chats_at_once_get_their_own_answers_and_sources(chat, elsewhere):
    replies = await asyncio.gather(*(chat.chat.completions.create(**asking(n)) for n in SIXTEEN))
    messages = [reply.choices[0].message for reply in replies]
    assert [message.content for message in messages] == [DEFAULTS[name] for name in SIXTEEN]
    assert messages[0].annotations[0].url_citation.url.endswith("manual/settings-frost.html")
    assert elsewhere.most_active > 1
    assert (await chat.models.list()).data[0].id == replies[0].model


async def test_a_stream_has_the_steps_and_then_the_answer(chat):
    stream = await chat.chat.completions.create(**asking("thaw_margin"), stream=True)
    first, answer, last = [chunk.choices[0] async for chunk in stream]
    assert first.delta.reasoning_content.startswith("visit")
    assert (answer.delta.content, last.finish_reason) == ("2 °C", "stop")


@pytest.mark.parametrize("stream", [False, True])
async def test_a_bad_request_is_refused_with_its_cause(chat, stream):
    with pytest.raises(openai.BadRequestError, match="1 to 2000 characters"):
        await chat.chat.completions.create(**asking(" "), stream=stream)
    with pytest.raises(openai.BadRequestError, match="n: "):
        await chat.chat.completions.create(**asking("x"), n=2, stream=stream)


async def test_sixteen_tool_calls_at_once_get_their_own_answers(trained, elsewhere):
    async with (
        running(run_server, "mcp", trained, model_url=elsewhere.url) as url,
        mcp.Client(url) as client,
    ):
        assert [tool.name for tool in (await client.list_tools()).tools] == ["ask"]
        results = await asyncio.gather(*(client.call_tool("ask", {"question": n}) for n in SIXTEEN))
        assert (await client.call_tool("ask", {"question": ""})).is_error
    assert [each.structured_content["answer"] for each in results] == [*map(DEFAULTS.get, SIXTEEN)]


async def test_mcp_also_speaks_on_stdio(trained, elsewhere):
    arguments = ["-m", "footwork", "mcp", "--stdio", "-w", str(trained), "--model-url"]
    server = mcp.StdioServerParameters(command=sys.executable, args=[*arguments, elsewhere.url])
    async with mcp.Client(server) as client:
        result = await client.call_tool("ask", {"question": "wind_cutoff"})
    assert result.structured_content["answer"] == "16 km/h"


@pytest.mark.parametrize("protocol", ["chat", "mcp"])
async def test_other_sites_and_large_bodies_are_turned_away(trained, elsewhere, protocol):
    async def chunks(count):
        for _ in range(count):
            yield bytes(2**19)

    async with (
        running(run_server, protocol, trained, model_url=elsewhere.url) as url,
        httpx2.AsyncClient(trust_env=False) as client,
    ):
        refusals = [
            await client.post(url, headers={"Host": "rebound.test"}),
            await client.post(url, headers={"Origin": "http://other.test"}),
            await client.post(url, headers={"Origin": "null"}),
            await client.post(url, content=bytes(2**20 + 1)),
            await client.post(url, content=chunks(3)),
        ]
        assert (await client.post(url, content=chunks(2))).status_code != 413
    assert [each.status_code for each in refusals] == [421, 403, 403, 413, 413]


async def test_any_other_address_needs_a_token(trained, elsewhere, monkeypatch):
    with pytest.raises(SettingsError, match="FOOTWORK_TOKEN"):
        await run_server("chat", trained, host="0.0.0.0", port=0)
    monkeypatch.setenv("FOOTWORK_TOKEN", TOKEN)
    async with (
        running(run_server, "chat", trained, model_url=elsewhere.url) as url,
        httpx2.AsyncClient(trust_env=False) as client,
    ):
        for given, status in (("wrong", 401), (TOKEN, 200)):
            reply = await client.get(f"{url}/models", headers={"Authorization": f"Bearer {given}"})
            assert reply.status_code == status


@pytest.mark.parametrize("format", ["merged", "adapter"])
async def test_an_export_gives_the_same_turn_through_plain_transformers(trained, tmp_path, format):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    folder = footwork.export_model(trained, format=format, output=tmp_path / "model").path
    with open_workspace(trained) as workspace:
        student = find_student(workspace)
    ours = LocalPolicy.load(student.model, student.manifest.agent, student.prompts, name="ours")
    history = History("research", "Which port?", student.tools, (), Observation())
    turn = (await ours.act(history)).turn.text

    tokenizer, model = (k.from_pretrained(folder) for k in (AutoTokenizer, AutoModelForCausalLM))
    system = {"role": "system", "content": (folder / "system_prompt.txt").read_text()}
    messages = [system, {"role": "user", "content": history.instruction}]
    prompt = tokenizer.apply_chat_template(
        messages, add_generation_prompt=True, return_tensors="pt"
    )
    ids = model.generate(**prompt, do_sample=False, max_new_tokens=8)[0, -8:]
    assert turn.startswith(tokenizer.decode(ids))
    assert [t["name"] for t in json.loads((folder / "tools.json").read_text())] == [
        "search",
        "visit",
    ]
    assert str(trained) not in (folder / "README.md").read_text()
    with pytest.raises(SettingsError, match="exists"):
        footwork.export_model(trained, output=folder)


def test_doctor_names_what_is_wrong_and_its_remedy(trained, elsewhere, monkeypatch):
    elsewhere.script, elsewhere.key = ["OK"], "right"
    for key, state in (("wrong", "fault"), ("right", "ok")):
        monkeypatch.setenv("FOOTWORK_API_KEY", key)
        diagnosis = footwork.doctor(None, trained, teacher="any", base_url=elsewhere.url)
        found = {each.part: each for each in diagnosis.findings}
        assert (found["browser"].state, found["endpoint"].state) == ("ok", state)
        assert ("FOOTWORK_API_KEY" in found["endpoint"].text) == (state == "fault")
