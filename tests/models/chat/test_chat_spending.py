import asyncio
import subprocess
import sys
import time

import pytest
from scripted_endpoint import fail, say

from footwork.core.errors import OutageError, SettingsError
from footwork.models.chat import CostCapError, read_spending

pytestmark = pytest.mark.anyio

# A call can cost $1 at most, and the scripted 20 tokens cost $0.20.
METERED = {"prices": {"big": {"input": 0, "output": 10_000}}, "max_output_tokens": 100}

DOOMED_RUN = f"""
import asyncio, sys
from footwork.core.settings.teacher import TeacherSettings
from footwork.models.chat import open_teacher
from footwork.store.database import connect

async def main():
    settings = TeacherSettings(model="big", base_url=sys.argv[1], **{METERED})
    async with open_teacher(settings, connect(sys.argv[2])) as teacher:
        for number in range(9):
            await teacher.writer.reply([dict(role="user", content=str(number))], stage="write")

asyncio.run(main())
"""


async def arrival(endpoint):
    while not endpoint.requests:
        await asyncio.sleep(0.01)


async def test_only_what_affects_the_reply_makes_a_new_call(serve, teacher_at, ask, monkeypatch):
    endpoint, other = serve(), serve()
    async with teacher_at(endpoint) as teacher:
        await asyncio.gather(*(ask(teacher) for _ in range(20)))
        assert len(endpoint.requests) == 1
        for change in ({"attempt": 1}, {"temperature": 0}, {"max_tokens": 9}, {"text": "\ud800"}):
            await ask(teacher, **change)
    monkeypatch.setenv("FOOTWORK_API_KEY", "a-new-key")
    async with teacher_at(endpoint, timeout=5) as teacher:
        await ask(teacher, stage="another")
    assert len(endpoint.requests) == 5
    async with teacher_at(endpoint, model="small") as small, teacher_at(other) as moved:
        await asyncio.gather(ask(small), ask(moved))
    assert (len(endpoint.requests), len(other.requests)) == (6, 1)


async def test_a_shared_call_survives_its_first_caller(serve, teacher_at, ask):
    endpoint = serve(delay=0.1)
    async with teacher_at(endpoint) as teacher:
        first, second = (asyncio.ensure_future(ask(teacher)) for _ in range(2))
        await asyncio.sleep(0)
        first.cancel()
        assert (await second).text == "OK"
    assert len(endpoint.requests) == 1


async def test_cancelling_keeps_what_was_sent_and_sends_no_more(serve, teacher_at, ask, database):
    endpoint = serve(delay=0.5)
    async with teacher_at(endpoint, max_concurrency=1) as teacher:
        calls = [asyncio.ensure_future(ask(teacher, str(number))) for number in range(5)]
        await arrival(endpoint)
        for call in calls:
            call.cancel()
    [line] = read_spending(database).stages
    assert (len(endpoint.requests), line.calls, line.estimated_calls) == (1, 1, 0)


async def test_a_killed_run_repeats_no_finished_call(serve, teacher_at, ask, database, tmp_path):
    endpoint = serve(["a", "b", "c", say("lost").after(600), "d"])
    command = [sys.executable, "-c", DOOMED_RUN, endpoint.url, tmp_path / "footwork.db"]
    with subprocess.Popen(command) as run:
        while len(endpoint.requests) < 4 and run.poll() is None:
            time.sleep(0.02)
        run.kill()
    assert read_spending(database).total.cost_usd == pytest.approx(3 * 0.2 + 1)
    async with teacher_at(endpoint, max_cost=2.7, **METERED) as teacher:
        assert [(await ask(teacher, str(number))).text for number in range(4)] == list("abcd")
        with pytest.raises(CostCapError):
            await ask(teacher, "4")
        assert (await ask(teacher, "0")).text == "a"
    assert len(endpoint.requests) == 5


async def test_spending_is_kept_by_stage_and_model(serve, teacher_at, ask):
    endpoint = serve([say("OK", usage=(1000, 50)), say("OK", usage=(10, 5, 115))])
    prices = {"big": {"input": 2, "output": 10}}
    async with teacher_at(endpoint, prices=prices, judge={"model": "small"}) as teacher:
        assert (await ask(teacher)).usage.cost_usd == pytest.approx(0.0025)
        await teacher.judge.reply([{"role": "user", "content": "Right?"}], stage="judge")
        spending = teacher.ledger.summary()
    lines = [(s.stage, s.model, s.output_tokens, s.cost_usd) for s in spending.stages]
    assert lines == [("write", "big", 50, pytest.approx(0.0025)), ("judge", "small", 105, None)]
    assert spending.unpriced == ("small",)


@pytest.mark.parametrize(("used", "calls"), [(100, 3), (20, 13)])
async def test_the_cap_holds_with_calls_in_flight(serve, teacher_at, ask, used, calls):
    endpoint = serve([say("OK", usage=(100, used))], delay=0.02)
    async with teacher_at(endpoint, max_cost=3.5, **METERED) as teacher:
        asked = [ask(teacher, str(number)) for number in range(40)]
        results = await asyncio.gather(*asked, return_exceptions=True)
        assert teacher.ledger.summary().total.cost_usd <= 3.5
    assert len(endpoint.requests) == calls
    assert endpoint.most_active <= 3
    assert sum(isinstance(result, CostCapError) for result in results) == 40 - calls


async def test_time_outs_count_at_their_bound_and_refusals_not_at_all(serve, teacher_at, ask):
    endpoint = serve([fail(429), fail(500), fail(504), say("OK", usage=None), fail(504)])
    async with teacher_at(endpoint, max_cost=3.5, **METERED) as teacher:
        await ask(teacher, "one")
        assert teacher.ledger.summary().total.cost_usd == 2
        with pytest.raises(CostCapError):
            await ask(teacher, "two")
    assert len(endpoint.requests) == 5


async def test_the_input_bound_is_at_least_a_token_a_byte(serve, teacher_at, ask):
    async with teacher_at(serve([fail(504)]), retries=0) as teacher:
        with pytest.raises(OutageError):
            await ask(teacher, "🦀" * 5000)
        assert 20_000 < teacher.ledger.summary().total.input_tokens < 22_000


async def test_a_server_that_ignores_the_token_limit_ends_a_capped_run(serve, teacher_at, ask):
    async with teacher_at(serve([say("OK", usage=(1, 200))]), max_cost=50, **METERED) as teacher:
        await ask(teacher, "one")
        with pytest.raises(CostCapError, match="billed more"):
            await ask(teacher, "two")


async def test_a_cap_needs_every_price_and_then_covers_earlier_calls(serve, teacher_at, ask):
    endpoint = serve()
    async with teacher_at(endpoint) as teacher:
        await ask(teacher)
    with pytest.raises(SettingsError, match="prices of small"):
        async with teacher_at(endpoint, max_cost=5, judge={"model": "small"}, **METERED):
            pass
    async with teacher_at(endpoint, max_cost=5, **METERED) as teacher:
        assert teacher.ledger.summary().total.cost_usd == pytest.approx(0.2)


@pytest.mark.parametrize("cap", [-1, float("nan"), float("inf")])
async def test_a_cap_is_an_amount(serve, teacher_at, cap):
    with pytest.raises(SettingsError, match=f"--max-cost is {cap}; give US dollars"):
        async with teacher_at(serve(), max_cost=cap, **METERED):
            pass
