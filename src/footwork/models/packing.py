"""Running several sequences through a transformers model as one row of tokens, without padding.

Every part of a transformer but attention treats tokens one by one. So the caller lays its
sequences end to end and supplies the attention, which is where sharing and caching happen.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad
from transformers import AttentionInterface, PreTrainedConfig, PreTrainedModel

from footwork.models.cpu_attention import wants_few_shapes

# (layer, queries, keys, values) -> outputs. Each tensor is [heads, tokens, head size].
Attend = Callable[[int, Tensor, Tensor, Tensor], Tensor]

_NAME = "footwork_packed"
_PLAIN_ATTENTION = frozenset({"llama", "mistral", "qwen2", "qwen3", "smollm3"})


def can_pack(config: PreTrainedConfig) -> bool:
    """Whether every layer is causal attention over the whole sequence, and nothing more."""
    return config.model_type in _PLAIN_ATTENTION and not getattr(config, "sliding_window", None)


def use_packing(model: PreTrainedModel) -> None:
    """From now on, the model is to be run through `packed_logits`."""
    AttentionInterface.register(_NAME, _attention)
    model.set_attn_implementation(_NAME)


def packed_logits(
    model: PreTrainedModel,
    ids: Sequence[int],
    positions: Sequence[int],
    wanted: Sequence[int],
    attend: Attend,
) -> Tensor:
    """The logits that follow the tokens at the indices `wanted`, as [len(wanted), vocabulary]."""
    logits: Tensor = model(
        input_ids=_rounded(ids, model)[None],
        position_ids=_rounded(positions, model)[None],
        logits_to_keep=_rounded(wanted, model),
        use_cache=False,
        attend=attend,
        real_tokens=len(ids),
    ).logits
    return logits.squeeze(0)[: len(wanted)]


def shared_length(first: list[int], second: list[int]) -> int:
    """The length of the prefix that two sequences share."""
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        if first[low:middle] == second[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low


def _rounded(values: Sequence[int], model: PreTrainedModel) -> Tensor:
    """Filled up to one of a few lengths, where that pays."""
    multiple = 1
    if len(values) > 8 and wants_few_shapes(model.device, model.dtype):
        multiple = 4 if len(values) <= 64 else 32 if len(values) <= 512 else 64
    return torch.tensor([*values, *[0] * (-len(values) % multiple)], device=model.device)


def _attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, _mask: None, **options: Any
) -> tuple[Tensor, None]:
    real, filling = options["real_tokens"], query.shape[2] - options["real_tokens"]
    parts = [part.squeeze(0) for part in (query, key, value)]
    if filling:
        parts = [part[:, :real] for part in parts]
    output = options["attend"](module.layer_idx, *parts).transpose(0, 1)
    return (pad(output, (0, 0, 0, 0, 0, filling)) if filling else output)[None], None
