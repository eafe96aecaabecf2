import asyncio
import random
import threading

import pytest
import torch
from tiny_student import make_tiny_student

from footwork.models.engine import Engine
from footwork.models.loading import load_model


@pytest.fixture(scope="module")
def student(tmp_path_factory):
    return make_tiny_student(tmp_path_factory.mktemp("student"))


def exact(folder):
    return load_model(folder, dtype=torch.float32)


def words(seed, count):
    return random.Random(seed).choices(range(100, 5000), k=count)


def plain_generation(model, prompt, count):
    output = model.generate(
        torch.tensor([prompt], device=model.device),
        max_new_tokens=count,
        do_sample=False,
        eos_token_id=None,
        output_logits=True,
        return_dict_in_generate=True,
    )
    logprobs = [float(logits.log_softmax(-1).max()) for logits in output.logits]
    return output.sequences[0, len(prompt) :].tolist(), logprobs


async def converse(engine, episodes, prefix):
    """Episodes of three uneven turns, all at once. Returns each prompt with its reply."""

    async def one(number):
        prompt, turns = prefix + words(number, 3 + 11 * number), []
        for turn in range(3):
            reply = await engine.generate(prompt, max_tokens=3 + (number + turn) % 5)
            turns.append((prompt, reply))
            prompt = prompt + reply.ids + words(number + turn, 20 + 25 * number)
        return turns

    return [turn for turns in await asyncio.gather(*map(one, range(episodes))) for turn in turns]


def assert_plain(folder, turns):
    model = exact(folder)
    for prompt, reply in turns:
        ids, logprobs = plain_generation(model, prompt, len(reply.ids))
        assert reply.ids == ids
        assert reply.logprobs == pytest.approx(logprobs, abs=1e-3)


@pytest.mark.parametrize(
    "limits", [{}, {"max_batch": 3}, {"cache_bytes": 500_000}, {"cache_bytes": 1}], ids=str
)
def test_equals_plain_generation(student, limits):
    engine = Engine(exact(student), **limits)
    assert_plain(student, asyncio.run(converse(engine, 7, words(-99, 210))))


@pytest.mark.parametrize(
    ("architecture", "options"),
    [
        ("qwen2", {}),
        ("qwen3", {}),
        ("smollm3", {"no_rope_layer_interval": 2}),
        ("mistral", {"sliding_window": None}),
        ("gemma3_text", {"sliding_window": 16}),
    ],
)
def test_other_architectures_equal_plain_generation(tmp_path, architecture, options):
    folder = make_tiny_student(tmp_path, architecture, **options)
    assert_plain(folder, asyncio.run(converse(Engine(exact(folder)), 2, words(-99, 100))))


def test_no_token_is_computed_twice(student):
    prefix = words(-99, 600)
    turns = asyncio.run(converse(Engine(exact(student)), 6, prefix))
    distinct = sum(len(prompt) + len(reply.ids) - len(prefix) for prompt, reply in turns[2::3])
    assert sum(reply.computed_tokens for _, reply in turns) <= distinct + len(prefix)


@pytest.mark.parametrize("temperature", [0, 0.01])
def test_guesses_save_passes_and_change_no_token(student, temperature):
    model, passes = exact(student), []
    model.register_forward_pre_hook(lambda *_: passes.append(1))
    engine = Engine(model)

    async def ask(prompts, count):
        passes.clear()
        asks = (
            engine.generate(p, max_tokens=count, temperature=temperature, seed=1) for p in prompts
        )
        return await asyncio.gather(*asks)

    prompts = [words(number, 90 + number) for number in range(3)]
    first = asyncio.run(ask(prompts, 40))
    unaided = len(passes)
    again = asyncio.run(ask(prompts, 40))
    assert len(passes) < unaided / 3
    assert [reply.ids for reply in again] == [reply.ids for reply in first]
    if not temperature:  # After another start, the same ending makes for wrong guesses.
        prompts = [words(9, 60) + prompt[-14:] for prompt in prompts] + prompts[:1]
        assert_plain(student, zip(prompts, asyncio.run(ask(prompts, 21)), strict=True))


def test_sampling_is_seeded_and_independent_of_batching(student):
    def sample(**options):
        engine = Engine(exact(student), **options)

        async def group():
            asks = (engine.generate([5, 6, 7], max_tokens=4, temperature=0.7) for _ in range(3))
            return [tuple(reply.ids) for reply in await asyncio.gather(*asks)]

        return asyncio.run(group())

    first = sample(seed=1)
    assert len(set(first)) == 3
    assert first == sample(seed=1, max_batch=1)
    assert first != sample(seed=2)


def test_other_work_goes_on_during_a_pass_and_may_cancel_its_request(student):
    model, entered, served, waits = exact(student), threading.Event(), threading.Event(), []
    model.register_forward_pre_hook(lambda *_: entered.set() or waits.append(served.wait(10)))
    engine = Engine(model)

    async def ask_twice():
        dropped = asyncio.create_task(engine.generate(words(1, 9), max_tokens=1))
        kept = asyncio.create_task(engine.generate(words(2, 9), max_tokens=2))
        await asyncio.to_thread(entered.wait)
        dropped.cancel()
        served.set()
        return await kept

    assert_plain(student, [(words(2, 9), asyncio.run(ask_twice()))])
    assert all(waits)


def test_survives_cancellation_failure_and_new_event_loops(student):
    engine = Engine(exact(student))

    async def abandon():
        task = asyncio.create_task(engine.generate(words(1, 9), max_tokens=500))
        for _ in range(5):
            await asyncio.sleep(0)
        assert not task.done()

    asyncio.run(abandon())
    with pytest.raises(ZeroDivisionError):
        asyncio.run(engine.generate(words(1, 9), max_tokens=5, stop=lambda _: 1 / 0))
    assert_plain(student, asyncio.run(converse(engine, 2, words(1, 9))))
