import asyncio
import traceback

import pytest
from sample_episodes import TOOLS
from scripted_endpoint import HANG_UP, Response, ScriptedEndpoint, fail, say

from footwork.core.errors import ContextOverflowError, OutageError
from footwork.core.http_times import retry_after
from footwork.models.chat import BadReplyError, EndpointError
from footwork.models.chat.throttle import Throttle

pytestmark = pytest.mark.anyio

KEY = "sk-test-0123456789/abcdef"


def faults(teacher):
    return teacher.ledger.summary().stages[0].faults


@pytest.mark.parametrize(
    ("response", "fault", "remedy"),
    [
        (fail(401), "unauthorized", "set FOOTWORK_API_KEY"),
        (fail(403), "unauthorized", "set FOOTWORK_API_KEY"),
        (fail(400, "API key not valid."), "unauthorized", "set FOOTWORK_API_KEY"),
        (fail(429, code="insufficient_quota"), "out_of_quota", "top it up"),
        (fail(402, "Insufficient credits"), "out_of_quota", "top it up"),
        (fail(404, "The model `big` does not exist"), "not_found", "model's name"),
        (fail(400, "big is not a valid model ID"), "not_found", "model's name"),
        (Response("<html>\nNot\x1b here\n</html>", 405), "not_found", "/v1"),
        (fail(429, retry_after=86400), "rate_limited", "1440 minutes"),
        (fail(400, "Function call is missing a thought_signature"), "unsupported", "tagged"),
        (fail(400, '"auto" tool choice requires a flag'), "unsupported", "tagged"),
    ],
)
async def test_what_only_the_user_can_mend_stops_the_run(
    serve, teacher_at, ask, response, fault, remedy
):
    endpoint = serve([response])
    async with teacher_at(endpoint) as teacher:
        for text in ("one", "two"):
            with pytest.raises(EndpointError, match=remedy) as raised:
                await ask(teacher, text, tools=TOOLS)
        assert faults(teacher) == {fault: 1}
    assert str(raised.value).isprintable()
    assert len(endpoint.requests) == 1


async def test_a_server_that_is_not_there_stops_the_run(teacher_at, ask):
    with ScriptedEndpoint() as endpoint:
        pass
    async with teacher_at(endpoint) as teacher:
        with pytest.raises(EndpointError, match="Cannot reach"):
            await ask(teacher)
        assert faults(teacher) == {"unreachable": 1}


async def test_a_server_that_goes_away_is_an_outage(teacher_at, ask):
    endpoint = ScriptedEndpoint().__enter__()
    async with teacher_at(endpoint) as teacher:
        await ask(teacher, "one")
        endpoint.__exit__()
        with pytest.raises(OutageError):
            await ask(teacher, "two")


@pytest.mark.parametrize(
    ("response", "fault", "billed"),
    [
        (fail(429), "rate_limited", False),
        (fail(503), "overloaded", False),
        (fail(500), "server_error", False),
        (fail(500, "Failed to parse: an invalid API key, at temperature"), "server_error", False),
        (fail(504), "timeout", True),
        (HANG_UP, "disconnected", True),
        (Response('{"choices": [{"mess'), "garbled", True),
        (Response({"choices": []}), "garbled", True),
        (Response("[" * 100_000), "garbled", True),
        (Response({"error": {"code": 502, "message": "Provider is down"}}), "server_error", True),
        (say("Half", finish="error"), "server_error", True),
    ],
)
async def test_passing_faults_are_retried_and_lasting_ones_are_outages(
    serve, teacher_at, ask, response, fault, billed
):
    endpoint = serve([response, response, response, response, "OK"])
    async with teacher_at(endpoint, retries=2) as teacher:
        with pytest.raises(OutageError):
            await ask(teacher)
        assert len(endpoint.requests) == 3
        assert (await ask(teacher)).text == "OK"
        assert faults(teacher) == {fault: 4}
        assert teacher.ledger.summary().stages[0].estimated_calls == 4 * billed


async def test_a_reply_that_never_comes_times_out(serve, teacher_at, ask):
    async with teacher_at(serve(delay=600), timeout=0.05, retries=1) as teacher:
        with pytest.raises(OutageError, match="no reply in"):
            await ask(teacher)
        assert faults(teacher) == {"timeout": 2}


@pytest.mark.parametrize(
    ("response", "fault", "cached"),
    [
        (say("Half a sen", finish="length"), "cut_off", True),
        (say(None, refusal="I cannot help."), "refused", True),
        (say("", finish="content_filter"), "refused", True),
        (say(None, reasoning="Hmm."), "malformed", True),
        (say(None, calls=[("search", '{"query": ')]), "malformed", True),
        (fail(403, "This model requires moderation and your input was flagged"), "refused", False),
        (fail(400, code="context_length_exceeded"), "overflow", False),
        (fail(400, "request exceeds the available context size"), "overflow", False),
        (fail(429, "Request too large for big on tokens per min"), "overflow", False),
        (fail(400, "Invalid image."), "rejected", False),
    ],
)
async def test_one_bad_reply_costs_one_item(serve, teacher_at, ask, response, fault, cached):
    endpoint = serve(lambda request: response if request.text == "bad" else "OK")
    async with teacher_at(endpoint) as teacher:
        for _ in range(2):
            with pytest.raises(BadReplyError) as raised:
                await ask(teacher, "bad")
        assert (await ask(teacher)).text == "OK"
        assert faults(teacher) == {fault: 1}
    assert raised.value.fault == fault
    assert isinstance(raised.value, ContextOverflowError) == (fault == "overflow")
    assert len(endpoint.requests) == (2 if cached else 3)


@pytest.mark.parametrize("response", [fail(500, "Broken"), fail(400, "Broken")])
async def test_the_run_stops_if_no_call_ever_gets_through(serve, teacher_at, ask, response):
    endpoint = serve([response])
    async with teacher_at(endpoint, retries=0, max_concurrency=1) as teacher:
        calls = [ask(teacher, str(number)) for number in range(50)]
        errors = await asyncio.gather(*calls, return_exceptions=True)
    assert isinstance(errors[-1], EndpointError) and "Broken" in str(errors[-1])
    assert len(endpoint.requests) < 10


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after": "7", "retry-after-ms": "250"}, 0.25),
        (
            {
                "retry-after": "Wed, 21 Oct 2015 07:28:30 GMT",
                "date": "Wed, 21 Oct 2015 07:28:00 GMT",
            },
            30,
        ),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:30 GMT"}, 0),
        ({"retry-after": "nan"}, 0),
        ({"retry-after": "soon"}, None),
        ({}, None),
    ],
)
def test_retry_after_is_a_number_or_a_date(headers, seconds):
    assert retry_after(headers) == seconds


async def test_retry_after_holds_back_other_calls_too(serve, teacher_at, ask):
    endpoint = serve([fail(429, retry_after=600), "OK"])
    async with teacher_at(endpoint, max_concurrency=1) as teacher:
        calls = [asyncio.ensure_future(ask(teacher, text)) for text in ("one", "two")]
        while not endpoint.requests:
            await asyncio.sleep(0.01)
        assert not (await asyncio.wait(calls, timeout=0.2))[0]
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize(("allowance", "status"), [(1, 429), (6, 503)])
async def test_concurrency_settles_at_the_allowance(serve, teacher_at, ask, allowance, status):
    endpoint = serve(delay=0.01, allowance=allowance, when_full=fail(status))
    async with teacher_at(endpoint) as teacher:
        await asyncio.gather(*(ask(teacher, str(number)) for number in range(60)))
    assert len(endpoint.answered) == 60
    assert len(endpoint.requests) < 180


async def test_the_limit_doubles_drops_and_recovers():
    throttle = Throttle(100)
    for _ in range(32):
        throttle.replied()
    assert throttle.limit == 64
    async with throttle.slot(), throttle.slot(), throttle.slot():
        throttle.turned_away(600)
    async with throttle.slot():  # Two were being served, so there is no pause.
        assert throttle.limit == 2
    for _ in range(1000):
        throttle.replied()
    assert throttle.limit == 100


async def test_one_backlog_halves_the_limit_once():
    throttle = Throttle(100)
    async with throttle.slot(), throttle.slot(), throttle.slot(), throttle.slot():
        for _ in range(4):
            throttle.too_slow(sent_at=0)
    assert throttle.limit == 2


@pytest.mark.parametrize(
    "response",
    [
        fail(401, f"Incorrect API key: {KEY}"),
        fail(500, f"Bearer {KEY}"),
        fail(400, "x" * 185 + KEY),
        Response({"detail": {"authorization": KEY}}, 422),
        Response({"error": {"message": KEY}}),
        say(f"Your key is {KEY}", reasoning=KEY, calls=[("search", {"query": KEY})]),
    ],
)
async def test_an_echoed_key_is_written_nowhere(
    serve, teacher_at, ask, database, monkeypatch, caplog, response
):
    monkeypatch.setenv("FOOTWORK_API_KEY", KEY + "\n")
    caplog.set_level("DEBUG")
    async with teacher_at(serve([response], key=KEY), retries=0) as teacher:
        [result] = await asyncio.gather(ask(teacher), return_exceptions=True)
    shown = traceback.format_exception(result) if isinstance(result, Exception) else result
    assert KEY[:5] not in f"{shown} {list(database.iterdump())} {caplog.text}"


async def test_a_redirect_is_not_followed(serve, teacher_at, ask):
    other = serve()
    moved = Response("", 307, {"Location": f"{other.url}/chat/completions"})
    async with teacher_at(serve([moved])) as teacher:
        with pytest.raises(EndpointError, match="redirect"):
            await ask(teacher)
    assert not other.requests


@pytest.mark.parametrize(
    "trouble",
    [
        fail(402, "Wait for requests to end.", code="in_flight_budget_exhausted"),
        say("<think>Half a", finish="insufficient_system_resource"),
        fail(400, "max_tokens=4096 cannot be greater than max_model_len=2048"),
        fail(400, "Invalid max_tokens value, the valid range of max_tokens is [1, 2048]"),
    ],
)
async def test_what_other_servers_say_of_a_passing_fault_or_a_long_reply(
    serve, teacher_at, ask, trouble
):
    async with teacher_at(serve([trouble, "Whole"])) as teacher:
        assert (await ask(teacher)).text == "Whole"


async def test_reasoning_that_comes_as_a_part_of_the_content_is_kept(serve, teacher_at, ask):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    async with teacher_at(serve([say([thinking, {"type": "text", "text": "Yes"}])])) as teacher:
        reply = await ask(teacher)
    assert (reply.reasoning, reply.text) == ("Hm.", "Yes")
