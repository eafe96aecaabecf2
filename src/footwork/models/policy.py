"""A local model as a policy."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from footwork.core.prompts import Prompts
from footwork.core.protocols import History
from footwork.core.records import Step, Trajectory, Usage
from footwork.core.settings.training import AgentSettings
from footwork.core.turns import TURN_ENDINGS, can_open_turn, parse_turn
from footwork.models.loading import check_student, load_student
from footwork.models.renderer import Renderer, TokenSequence
from footwork.store.blobs import Blobs

if TYPE_CHECKING:
    from transformers import PreTrainedModel

    from footwork.models.sampling import Generator

_ENDING_TOKENS = max(map(len, TURN_ENDINGS))  # The most tokens that an ending can be spread over.


class LocalPolicy:
    """Serves many episodes at once, from one event loop at a time."""

    def __init__(
        self,
        engine: Generator,
        renderer: Renderer,
        settings: AgentSettings,
        *,
        name: str,
    ) -> None:
        self.name = name
        self._engine = engine
        self._renderer = renderer
        self._settings = settings

    @classmethod
    def load(
        cls,
        model: str | Path,
        settings: AgentSettings,
        prompts: Prompts,
        *,
        name: str,
        examples: Sequence[Trajectory] = (),
        seed: int = 0,
        blobs: Blobs | None = None,
    ) -> LocalPolicy:
        """Load a model by name or folder. `examples` are shown to it before every question.

        A vision model finds the images that observations name in `blobs`.
        """
        check_student(model)
        renderer = Renderer.load(model, settings, prompts, examples=examples, blobs=blobs)
        engine = engine_for(load_student(model), renderer, seed=seed)
        return cls(engine, renderer, settings, name=name)

    async def act(self, history: History) -> Step:
        return await self._reply(history, self._renderer.prompt(history))

    async def _reply(self, history: History, prompt: list[int], seed: int | None = None) -> Step:
        seen: dict[str, Any] = {"image": history.observation.image} if self._renderer.vision else {}
        reply = await self._engine.generate(
            prompt,
            max_tokens=self._settings.max_turn_tokens,
            stop=self._is_over,
            temperature=self._settings.temperature,
            seed=seed,
            **seen,
        )
        closed = reply.ids[-1] in self._renderer.stop_ids
        text = self._renderer.turn_text(reply.ids[:-1] if closed else reply.ids)
        for ending in TURN_ENDINGS:  # The last token may run on past the ending.
            text = "".join(text.partition(ending)[:2])
        return Step(
            observation=history.observation,
            turn=parse_turn(text),
            token_ids=tuple(reply.ids),
            logprobs=tuple(reply.logprobs),
            usage=Usage(input_tokens=len(prompt), output_tokens=len(reply.ids)),
        )

    def _is_over(self, ids: list[int]) -> bool:
        if len(ids) == _ENDING_TOKENS and not can_open_turn(self._renderer.decode(ids)):
            return True  # It is malformed whatever follows.
        tail = self._renderer.decode(ids[-_ENDING_TOKENS:])
        return ids[-1] in self._renderer.stop_ids or any(end in tail for end in TURN_ENDINGS)


class RecordingPolicy(LocalPolicy):
    """Serves one episode, with random numbers of its own, and keeps the very tokens to train on.

    A sampled turn is tokenized afresh in later prompts. Where that differs, a new sequence starts.
    """

    def __init__(
        self, engine: Generator, renderer: Renderer, settings: AgentSettings, *, seed: str
    ) -> None:
        super().__init__(engine, renderer, settings, name="student")
        self.sequences: list[TokenSequence] = []
        self.is_sampling = False
        self._seeds = random.Random(seed)

    async def act(self, history: History) -> Step:
        prompt, self.is_sampling = self._renderer.prompt(history), True
        try:
            step = await self._reply(history, prompt, self._seeds.getrandbits(63))
        finally:
            self.is_sampling = False
        self._renderer.add_turn(self.sequences, prompt, step.token_ids, history.observation.image)
        self.sequences[-1].logprobs += step.logprobs
        return step


def engine_for(
    model: PreTrainedModel, renderer: Renderer, *, seed: int = 0, max_batch: int = 32
) -> Generator:
    from footwork.models.engine import Engine
    from footwork.models.vision_engine import VisionEngine

    if renderer.vision:
        return VisionEngine(model, renderer.vision, seed=seed)
    return Engine(model, seed=seed, max_batch=max_batch)
