"""Causal attention as plain matrix products, which a CPU does faster than PyTorch's fused kernel.

That kernel gains nothing from bfloat16, and after a prefix it computes all that its mask hides.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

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
    """The weights are computed again for the backward pass, so memory is linear in the length."""

    @staticmethod
    def forward(context: Any, queries: Tensor, keys: Tensor, values: Tensor, start: int) -> Tensor:
        output = torch.empty_like(queries)
        for rows, seen, _, weights in _blocks(queries, keys, start):
            output[:, rows] = (weights @ values[:, :seen]).view_as(output[:, rows])
        context.save_for_backward(queries, keys, values)
        context.start = start
        return output

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        queries, keys, values = context.saved_tensors
        by_query, by_key, by_value = map(torch.zeros_like, (queries, keys, values))
        for rows, seen, block, weights in _blocks(queries, keys, context.start):
            by_output = slope[:, rows].reshape(block.shape)
            by_value[:, :seen] += weights.mT @ by_output
            by_score = (by_output @ values[:, :seen].mT).mul_(weights)
            by_score.addcmul_(weights, by_score.sum(-1, keepdim=True), value=-1)
            by_query[:, rows] = (by_score @ keys[:, :seen]).view_as(by_query[:, rows])
            by_key[:, :seen] += by_score.mT @ block
        return by_query, by_key, by_value, None


def _blocks(
    queries: Tensor, keys: Tensor, start: int
) -> Iterator[tuple[slice, int, Tensor, Tensor]]:
    """Some rows, how many keys they see, and their queries and weights, grouped by key head."""
    heads, count, size = queries.shape
    rounds = wants_few_shapes(queries.device, queries.dtype)
    step, rounding = (_ROUNDED_BLOCK, _ROUNDING) if rounds else (_BLOCK, 1)
    for row in range(0, count, step):
        first, end = start + row, start + min(count, row + step)
        seen = min(keys.shape[1], end + -end % rounding)
        rows = slice(row, row + step)
        block = queries[:, rows].reshape(len(keys), -1, size)
        scores = block @ keys[:, :seen].mT
        scores.view(heads, -1, seen)[..., first:] += _future(end - first, seen - first, keys.dtype)
        yield rows, seen, block, scores.softmax(-1)


@lru_cache(maxsize=32)
def _future(queries: int, keys: int, dtype: torch.dtype) -> Tensor:
    """The mask that hides later keys, if the first query is at the first key."""
    return torch.full((queries, keys), -torch.inf, dtype=dtype).triu(1)
