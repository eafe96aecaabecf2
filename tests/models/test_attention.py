import pytest
import torch
from torch.nn.functional import scaled_dot_product_attention

from footwork.models.attention import causal_attention


def fused(queries, keys, values):
    count, length = queries.shape[1], keys.shape[1]
    mask = torch.ones(count, length, dtype=torch.bool).tril(length - count)
    return scaled_dot_product_attention(queries, keys, values, mask, enable_gqa=True)


@pytest.mark.parametrize(("dtype", "error"), [(torch.float32, 1e-5), (torch.bfloat16, 0.03)])
@pytest.mark.parametrize(("count", "length"), [(1, 1), (5, 70), (256, 256), (200, 333), (450, 800)])
def test_blocks_agree_with_the_fused_kernel(count, length, dtype, error):
    torch.manual_seed(0)
    shapes = ((4, count, 16), (2, length, 16), (2, length, 16))
    inputs = [torch.randn(shape).bfloat16() for shape in shapes]
    direction = torch.randn(shapes[0])

    def run(attend, dtype):
        parts = [part.to(dtype, copy=True).requires_grad_() for part in inputs]
        output = attend(*parts).float()
        output.backward(direction)
        return [output, *(part.grad.float() for part in parts)]

    ours, theirs = run(causal_attention, dtype), run(fused, torch.float32)
    torch.testing.assert_close(ours, theirs, atol=error, rtol=error)
