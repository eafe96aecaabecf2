"""Settings of the student: how it is prompted and how it is trained."""

from typing import Literal

from pydantic import Field, HttpUrl, PositiveInt

from footwork.core.defaults import MAX_STEPS
from footwork.core.records import Record


class AgentSettings(Record):
    """`[agent]`: the limits of an episode."""

    max_steps: int = Field(8, ge=1, le=MAX_STEPS)
    max_turn_tokens: PositiveInt = 192
    context_tokens: PositiveInt = 4096
    window: PositiveInt | None = None  # Earlier steps that are shown: all, or 3 in operating.
    image_tokens: int = Field(512, ge=64)  # The most that a screenshot is cut into.
    temperature: float = Field(0.0, ge=0, allow_inf_nan=False)  # 0 is greedy.


class TrainSettings(Record):
    """`[train]`: the student, and supervised fine-tuning."""

    student: str | None = None  # Chosen for the device if unset.
    method: Literal["auto", "full", "lora"] = "auto"
    epochs: PositiveInt = 2  # At most: a time budget may end the run sooner.
    batch_size: PositiveInt = 2  # Sequences in an update. A bundle counts as one.
    learning_rate: float | None = Field(None, gt=0, le=1)  # Chosen for the model if unset.
    lora_rank: PositiveInt = 16
    vision_tower: bool = False  # Whether a vision student's image encoder learns too.
    pass_tokens: PositiveInt | None = None  # In a forward pass. It sets memory, not the result.


class RlSettings(Record):
    """`[rl]`: DAPO."""

    steps: PositiveInt = 40  # At most. Each samples a batch with the weights as they then are.
    groups: PositiveInt = 4  # With mixed results, in a batch.
    group_size: int = Field(8, ge=2)
    updates: PositiveInt = 2  # That a batch is divided among.
    learning_rate: float | None = Field(None, gt=0, le=1)  # Chosen for the model if unset.
    temperature: float = Field(1.0, gt=0, allow_inf_nan=False)
    clip_low: float = Field(0.2, gt=0, lt=1)
    clip_high: float = Field(0.28, gt=0, allow_inf_nan=False)
    overlong_tokens: PositiveInt | None = None  # An episode that writes so many loses 1.
    overlong_buffer: PositiveInt = 256  # The loss grows from 0 over this many before that.
    dev_tasks: PositiveInt = 64  # At most.
    server: HttpUrl | None = None  # A vLLM server to sample from.


class DpoSettings(Record):
    """`[dpo]`"""

    epochs: PositiveInt = 1
    batch_size: PositiveInt = 4  # Pairs in an update.
    beta: float = Field(0.1, gt=0, allow_inf_nan=False)
    learning_rate: float | None = Field(None, gt=0, le=1)  # Chosen for the model if unset.
