"""Causal attention, by whichever kernel is fastest."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn.attention.bias import causal_lower_right
from torch.nn.functional import pad, scaled_dot_product_attention

_BLOCK = 192  # Queries in one matrix product.
_ROUNDING = 64  # A CPU compiles and keeps a kernel for each shape, so there should be few.
_MAX_KEPT_WEIGHTS = 1 << 24  # Attention weights that a layer may keep for the backward pass.


def causal_attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """Attention for the last tokens of a sequence. Tensors are [heads, tokens, head size]."""
    heads, count, _ = queries.shape
    length = keys.shape[1]
    affordable = not queries.requires_grad or heads * count * length <= _MAX_KEPT_WEIGHTS
    if queries.is_cpu and queries.dtype == torch.bfloat16 and affordable:
        return _in_blocks(queries, keys, values)
    keys, values = (part.repeat_interleave(heads // len(part), 0) for part in (keys, values))
    mask = causal_lower_right(count, length)
    return scaled_dot_product_attention(queries[None], keys[None], values[None], mask).squeeze(0)


def branching_attention(
    paths: Sequence[list[int]], counts: list[int], device: torch.device
) -> Callable[[Tensor, Tensor, Tensor], Tensor]:
    """Attention for runs of `counts` tokens, end to end. A path lists all that its run may see."""
    from torch.nn.attention.varlen import varlen_attn

    lengths = [len(path) for path in paths]
    seen = torch.tensor([index for path in paths for index in path], device=device)
    bounds = [list(accumulate(sizes, initial=0)) for sizes in (counts, lengths)]
    query_bounds, key_bounds = torch.tensor(bounds, dtype=torch.int32, device=device)

    def attend(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        keys, values = keys.index_select(1, seen), values.index_select(1, seen)
        if not (queries.is_cuda and queries.dtype == torch.bfloat16):
            runs = queries.split(counts, 1), keys.split(lengths, 1), values.split(lengths, 1)
            return torch.cat(list(map(causal_attention, *runs, strict=True)), dim=1)
        keys, values = (p.repeat_interleave(len(queries) // len(p), 0) for p in (keys, values))
        output = varlen_attn(
            queries.transpose(0, 1),
            keys.transpose(0, 1),
            values.transpose(0, 1),
            query_bounds,
            key_bounds,
            max(counts),
            max(lengths),
            window_size=(-1, 0),  # Causal, with the last query on the last key.
        )
        assert isinstance(output, Tensor)
        return output.transpose(0, 1)

    return attend


def _in_blocks(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """PyTorch's fused CPU kernel gains nothing from bfloat16, but plain matrix products do."""
    heads, count, size = queries.shape
    start = keys.shape[1] - count
    queries, keys, values = map(_rounded, (queries * size**-0.5, keys, values))
    outputs = []
    for block in queries.split(_BLOCK, dim=1):
        end = start + block.shape[1]
        seen = min(keys.shape[1], end + -end % _ROUNDING)
        scores = torch.bmm(block.reshape(len(keys), -1, size), keys[:, :seen].mT)
        weights = (scores.view(heads, -1, seen) + _future(start, end, seen)).softmax(-1)
        output = torch.bmm(weights.view(len(keys), -1, seen), values[:, :seen])
        outputs.append(output.view(heads, -1, size))
        start = end
    return torch.cat(outputs, dim=1)[:, :count]


def _rounded(part: Tensor) -> Tensor:
    return pad(part, (0, 0, 0, -part.shape[1] % _ROUNDING))


@lru_cache(maxsize=32)
def _future(start: int, end: int, seen: int) -> Tensor:
    """The mask that hides later keys from the queries at positions `start` to `end`."""
    return torch.full((end - start, seen), -torch.inf, dtype=torch.bfloat16).triu(start + 1)
