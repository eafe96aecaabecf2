"""How fast this machine trains a student, to size a run before there is any data."""

import torch

from footwork.core.settings.training import TrainSettings
from footwork.models.memory import memory_remedy
from footwork.models.renderer import TokenSequence
from footwork.train.learner import OUT_OF_MEMORY, Learner
from footwork.train.logprobs import token_logprobs
from footwork.train.loop import stopwatch

_LENGTH = 512


def tokens_per_second(student: str, settings: TrainSettings) -> float:
    """Tokens trained on in a second, timed on one made-up sequence, a third of it supervised."""
    sequence = TokenSequence(list(range(_LENGTH)), list(range(_LENGTH * 2 // 3, _LENGTH)))
    timings = []
    with memory_remedy(OUT_OF_MEMORY):
        model = Learner(student, settings).model
        for _ in range(3):  # The first also pays for starting up.
            clock = stopwatch()
            token_logprobs(model, [sequence]).mean().backward()
            if model.device.type == "cuda":
                torch.cuda.synchronize()
            timings.append(clock())
    return _LENGTH / min(timings)
