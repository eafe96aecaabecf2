"""Generation for vision models: one prompt at a time, through transformers' `generate`."""

import asyncio
import random
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig

from footwork.models.memory import memory_remedy
from footwork.models.sampling import Completion, sample
from footwork.models.vision import Vision


class VisionEngine:
    """Works in a thread, so that the browsers of other episodes are served meanwhile."""

    def __init__(self, model: Any, vision: Vision, *, seed: int = 0) -> None:
        model.generation_config = GenerationConfig()  # No penalty or ending of the model's own.
        self._model = model
        self._vision = vision
        self._seeds = random.Random(seed)
        self._worker = ThreadPoolExecutor(max_workers=1)

    async def generate(
        self,
        prompt: Sequence[int],
        *,
        max_tokens: int,
        stop: Callable[[list[int]], bool] = lambda _: False,
        temperature: float = 0.0,
        seed: int | None = None,
        image: str | None = None,
    ) -> Completion:
        """As `Engine.generate`, for a prompt that holds the tokens of `image`."""
        chance = random.Random(self._seeds.getrandbits(64) if seed is None else seed)
        reply, abandoned = Completion(), threading.Event()

        def choose(_ids: Tensor, logits: Tensor) -> Tensor:
            """Scores that leave `generate` no token but the one drawn here."""
            [(token, logprob)] = sample(logits, [temperature], [chance.random()])
            reply.ids.append(token)
            reply.logprobs.append(logprob)
            scores = torch.full_like(logits, -torch.inf)
            scores[0, token] = 0
            return scores

        def is_over(ids: Tensor, _scores: Tensor) -> Tensor:
            return torch.tensor([abandoned.is_set() or stop(reply.ids)], device=ids.device)

        def run() -> None:
            ids = torch.tensor([prompt])
            inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
            inputs |= self._vision.inputs(prompt, image) if image else {}
            with memory_remedy("generating; lower agent.image_tokens or agent.context_tokens"):
                self._model.generate(
                    **{name: value.to(self._model.device) for name, value in inputs.items()},
                    max_new_tokens=max_tokens,
                    logits_processor=[choose],
                    stopping_criteria=[is_over],
                    use_cache=True,
                )

        try:
            await asyncio.get_running_loop().run_in_executor(self._worker, run)
        finally:
            abandoned.set()
        reply.computed_tokens = len(prompt) + len(reply.ids) - 1
        return reply
