"""The local engine: it batches concurrent requests and reuses what earlier ones computed."""

import asyncio
import random
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field

import torch
from transformers import PreTrainedModel

from footwork.models.drafts import LONGEST_MATCH, Drafter
from footwork.models.kv_cache import Addition, PooledSlots, SingleSlot, Slots
from footwork.models.memory import memory_remedy
from footwork.models.packing import can_pack, shared_length
from footwork.models.sampling import Completion, sample

_CPU_CACHE_BYTES = 3 << 29
_PROMPT_TOKENS_PER_PASS = {"cpu": 512, "cuda": 8192}
_GUESSES_PER_PASS = {"cpu": 48, "cuda": 512}  # They add little to the cost of reading the weights.
_WORTH_WAITING_FOR = 16  # Tokens.
_LOOP_TURNS = 16  # Enough for an episode to end and the next to ask, if their tools answer at once.
_OUT_OF_MEMORY = "generating; lower agent.context_tokens"


@dataclass(eq=False)
class _Request:
    tokens: list[int]  # The prompt, then what has been sampled.
    max_tokens: int
    stop: Callable[[list[int]], bool]
    temperature: float
    draws: list[float]  # One for each token, so that neighbours and guesses change nothing.
    finished: asyncio.Future[None]
    completion: Completion = field(default_factory=Completion)

    def add(self, token: int, logprob: float) -> None:
        reply = self.completion
        self.tokens.append(token)
        reply.ids.append(token)
        reply.logprobs.append(logprob)
        if len(reply.ids) >= self.max_tokens or self.stop(reply.ids):
            self.finished.set_result(None)


class Engine:
    """Requests join and leave the batch token by token. A finished one's slot keeps its keys and
    values, so the episode's next turn computes only what is new. The engine takes the model over.

    Passes run in a thread, or else other episodes' pages would wait for them and time out.
    """

    def __init__(
        self,
        model: PreTrainedModel,
        *,
        max_batch: int = 32,
        cache_bytes: int | None = None,
        seed: int = 0,
    ) -> None:
        if cache_bytes is None:
            on_gpu = model.device.type == "cuda"
            cache_bytes = (
                torch.cuda.mem_get_info(model.device)[0] // 2 if on_gpu else _CPU_CACHE_BYTES
            )
        self._slots: Slots = (
            PooledSlots(model, cache_bytes) if can_pack(model.config) else SingleSlot(model)
        )
        self._max_batch = max_batch
        self._prompt_tokens = _PROMPT_TOKENS_PER_PASS[model.device.type]
        self._guesses = _GUESSES_PER_PASS[model.device.type] if can_pack(model.config) else 0
        self._drafter = Drafter()
        self._seeds = random.Random(seed)
        self._waiting: list[_Request] = []
        self._running: dict[int, _Request] = {}
        self._prompt_lengths: dict[int, int] = {}  # Of each slot's last request, oldest first.
        self._driver: asyncio.Task[None] | None = None
        self._worker = ThreadPoolExecutor(max_workers=1)

    async def generate(
        self,
        prompt: Sequence[int],
        *,
        max_tokens: int,
        stop: Callable[[list[int]], bool] = lambda _: False,
        temperature: float = 0.0,
        seed: int | None = None,
    ) -> Completion:
        finished = asyncio.get_running_loop().create_future()
        chance = random.Random(self._seeds.getrandbits(64) if seed is None else seed)
        draws = [chance.random() for _ in range(max_tokens)]
        request = _Request(list(prompt), max_tokens, stop, temperature, draws, finished)
        self._waiting.append(request)
        if self._driver is None:
            self._start()
        await finished
        return request.completion

    def _start(self) -> None:
        self._driver = asyncio.create_task(self._drive())
        self._driver.add_done_callback(self._after_driving)

    async def _drive(self) -> None:
        while self._forget_finished():
            with torch.inference_mode(), memory_remedy(_OUT_OF_MEMORY):
                self._admit()
            await self._step()
            for _ in range(_LOOP_TURNS):  # So that timing does not decide who joins the next pass.
                await asyncio.sleep(0)

    def _after_driving(self, driver: asyncio.Task[None]) -> None:
        """Hand a failure to everyone who waits. After Ctrl-C, they are cancelled."""
        self._driver = None
        error = asyncio.CancelledError() if driver.cancelled() else driver.exception()
        self._forget_finished()
        requests = [*self._waiting, *self._running.values()]
        if error is None and requests:
            self._start()
        elif error is not None:
            for request in requests:
                if isinstance(error, Exception):
                    request.finished.set_exception(error)
                else:
                    request.finished.cancel()

    def _forget_finished(self) -> bool:
        """Drop requests that are done or cancelled. Returns whether any are left."""
        self._waiting = [request for request in self._waiting if not request.finished.done()]
        self._running = {s: r for s, r in self._running.items() if not r.finished.done()}
        return bool(self._waiting or self._running)

    def _admit(self) -> None:
        """Give free slots to waiting requests, first to those that continue what a slot holds."""
        if not self._waiting:
            return
        self._make_room()
        slots = self._slots
        free = [slot for slot in range(len(slots.tokens)) if slot not in self._running]
        for slot in list(free):
            if request := next((r for r in self._waiting if self._continues(r, slot)), None):
                self._assign(request, slot)
                free.remove(slot)
        age = {slot: rank for rank, slot in enumerate(self._prompt_lengths)}
        for slot in sorted(free, key=lambda slot: age.get(slot, -1)):
            if not self._waiting or self._is_being_computed(self._waiting[0]):
                break
            self._assign(self._waiting[0], slot)

    def _is_being_computed(self, request: _Request) -> bool:
        """Whether a running request is still reading a prefix that this one could then copy."""
        return any(
            shared_length(other.tokens, request.tokens)
            > len(self._slots.tokens[slot]) + _WORTH_WAITING_FOR
            for slot, other in self._running.items()
        )

    def _make_room(self) -> None:
        count = min(self._max_batch, 2 * (len(self._waiting) + len(self._running)))
        length = max(len(r.tokens) + r.max_tokens - len(r.completion.ids) for r in self._waiting)
        self._slots.reserve(count, length)
        for slot in [slot for slot in self._running if slot >= len(self._slots.tokens)]:
            self._waiting.insert(0, self._running.pop(slot))

    def _continues(self, request: _Request, slot: int) -> bool:
        shared = shared_length(self._slots.tokens[slot], request.tokens)
        return slot in self._prompt_lengths and shared >= self._prompt_lengths[slot]

    def _assign(self, request: _Request, slot: int) -> None:
        self._waiting.remove(request)
        self._running[slot] = request
        self._prompt_lengths.pop(slot, None)
        self._prompt_lengths[slot] = len(request.tokens)
        self._slots.seed(slot, request.tokens[:-1])  # The last token is run for its logits.

    async def _step(self) -> None:
        """One forward pass, over the next tokens of every reply and a share of the new prompts."""
        additions = self._additions()
        temperatures: list[float] = []
        draws: list[float] = []
        for slot, request in self._running.items():
            count = additions[slot].outputs
            temperatures += [request.temperature] * count
            draws += request.draws[len(request.completion.ids) :][:count]

        def compute() -> list[tuple[int, float]]:
            with torch.inference_mode(), memory_remedy(_OUT_OF_MEMORY):
                return sample(self._slots.extend(additions), temperatures, draws)

        computing = self._worker.submit(compute)
        try:
            sampled = iter(await asyncio.wrap_future(computing))
        finally:
            if not computing.cancel():  # After Ctrl-C, it must not go on writing to the slots.
                wait([computing])
        for slot, addition in additions.items():
            self._accept(slot, [next(sampled) for _ in range(addition.outputs)])
            self._running[slot].completion.computed_tokens += len(addition.tokens)

    def _additions(self) -> dict[int, Addition]:
        additions: dict[int, Addition] = {}
        room = self._prompt_tokens
        for slot, request in self._running.items():
            held = len(self._slots.tokens[slot])
            new, guess = request.tokens[held : held + max(1, room)], []
            room -= len(new) - 1
            if held + 1 == len(request.tokens):
                left = request.max_tokens - len(request.completion.ids) - 1
                most = min(left, self._guesses // len(self._running))
                guess = self._drafter.draft(request.tokens, most)
            additions[slot] = Addition(new + guess, 1 + len(guess))
        return additions

    def _accept(self, slot: int, sampled: list[tuple[int, float]]) -> None:
        """Keep each token that followed right guesses alone. The slot forgets the wrong ones."""
        request, held = self._running[slot], self._slots.tokens[slot]
        if len(held) < len(request.tokens) or request.finished.cancelled():
            return
        for (token, logprob), guess in zip(
            sampled, [*held[len(request.tokens) :], -1], strict=True
        ):
            request.add(token, logprob)
            if request.finished.done() or token != guess:
                break
        request.completion.computed_tokens -= len(held) - (len(request.tokens) - 1)
        del held[len(request.tokens) - 1 :]
        if request.finished.done():
            self._drafter.remember(request.tokens[-len(request.completion.ids) - LONGEST_MATCH :])
