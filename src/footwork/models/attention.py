"""Causal attention, by whichever kernel is fastest."""

from collections.abc import Callable, Sequence
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn.attention.bias import causal_lower_right
from torch.nn.functional import scaled_dot_product_attention

from footwork.models.cpu_attention import attention_in_blocks


def causal_attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """Attention for the last tokens of a sequence. Tensors are [heads, tokens, head size]."""
    if queries.is_cpu:
        return attention_in_blocks(queries, keys, values)
    (heads, count, _), length = queries.shape, keys.shape[1]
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
