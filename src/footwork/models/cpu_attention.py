"""Causal attention as plain matrix products, which a CPU does faster than PyTorch's fused kernel.

That kernel gains nothing from bfloat16, and after a prefix it computes all that its mask hides.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

LONGEST_KEPT = 768  # Keys.
_BLOCK, _ROUNDED_BLOCK = 64, 192  # Queries in one matrix product.
_ROUNDING = 64


def wants_few_shapes(device: torch.device, dtype: torch.dtype) -> bool:
    """Whether a kernel is compiled and kept for each shape, so that sizes should be rounded."""
    return device.type == "cpu" and dtype == torch.bfloat16


def attention_in_blocks(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """As `causal_attention`."""
    _, count, size = queries.shape
    start, parts = keys.shape[1] - count, [queries * size**-0.5, keys, values]
    if wants_few_shapes(queries.device, queries.dtype):
        parts = [pad(part, (0, 0, 0, -part.shape[1] % _ROUNDING)) for part in parts]
    output: Tensor = _InBlocks.apply(*parts, start)
    return output if output.shape[1] == count else output[:, :count]


class _InBlocks(torch.autograd.Function):
    """A long run's weights are computed again for the backward pass, to keep memory linear."""

    @staticmethod
    def forward(context: Any, queries: Tensor, keys: Tensor, values: Tensor, start: int) -> Tensor:
        output, kept = torch.empty_like(queries), []
        for rows, block in _blocks(queries, len(keys)):
            weights = _weights(block, keys, start, rows)
            output[:, rows] = (weights @ values[:, : weights.shape[2]]).view_as(output[:, rows])
            kept += [weights] * (keys.shape[1] <= LONGEST_KEPT)
        context.save_for_backward(queries, keys, values, *kept)
        context.start = start
        return output

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        (queries, keys, values, *kept), start = context.saved_tensors, context.start
        by_query, by_key, by_value = map(torch.zeros_like, (queries, keys, values))
        for rows, block in _blocks(queries, len(keys)):
            weights = kept.pop(0) if kept else _weights(block, keys, start, rows)
            by_output, seen = slope[:, rows].reshape(block.shape), weights.shape[2]
            by_value[:, :seen] += weights.mT @ by_output
            by_score = (by_output @ values[:, :seen].mT).mul_(weights)
            by_score.addcmul_(weights, by_score.sum(-1, keepdim=True), value=-1)
            by_query[:, rows] = (by_score @ keys[:, :seen]).view_as(by_query[:, rows])
            by_key[:, :seen] += by_score.mT @ block
        return by_query, by_key, by_value, None


def _blocks(queries: Tensor, key_heads: int) -> Iterator[tuple[slice, Tensor]]:
    """Some rows, and their queries as [key head, each query of each head that shares it, size]."""
    _, count, size = queries.shape
    step = _ROUNDED_BLOCK if wants_few_shapes(queries.device, queries.dtype) else _BLOCK
    for row in range(0, count, step):
        rows = slice(row, min(count, row + step))
        yield rows, queries[:, rows].reshape(key_heads, -1, size)


def _weights(block: Tensor, keys: Tensor, start: int, rows: slice) -> Tensor:
    """Over the keys that a block may see. `start` is the position of row 0."""
    first, end = start + rows.start, start + rows.stop
    filling = -end % _ROUNDING if wants_few_shapes(keys.device, keys.dtype) else 0
    seen = min(keys.shape[1], end + filling)
    scores = block @ keys[:, :seen].mT
    own = scores.view(-1, end - first, seen)[..., first:]
    own += _future(end - first, seen - first, keys.dtype)
    return scores.softmax(-1)


@lru_cache(maxsize=32)
def _future(queries: int, keys: int, dtype: torch.dtype) -> Tensor:
    """The mask that hides later keys, if the first query is at the first key."""
    return torch.full((queries, keys), -torch.inf, dtype=dtype).triu(1)
