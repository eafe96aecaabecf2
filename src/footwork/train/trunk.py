"""The start that several passes share, computed once for all of them."""

import torch
from torch import Tensor
from transformers import PreTrainedModel

from footwork.models.attention import causal_attention
from footwork.models.packing import packed_logits


class Trunk:
    """The passes read its keys and values, where their gradients add up until `backward`."""

    def __init__(self, model: PreTrainedModel, ids: list[int]) -> None:
        self.length = len(ids)
        self._computed: dict[int, Tensor] = {}

        def attend(layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
            # A layer runs again if activations are recomputed.
            self._computed.setdefault(layer, torch.stack((keys, values)))
            return causal_attention(queries, keys, values)

        packed_logits(model, ids, range(len(ids)), [0], attend)
        self._read = {
            layer: both.detach().requires_grad_(both.requires_grad)
            for layer, both in self._computed.items()
        }

    def before(self, layer: int, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        """Its own keys and values, followed by these."""
        own_keys, own_values = self._read[layer]
        return torch.cat((own_keys, keys), 1), torch.cat((own_values, values), 1)

    def backward(self) -> None:
        slopes = {layer: both.grad for layer, both in self._read.items() if both.grad is not None}
        if slopes:
            torch.autograd.backward([self._computed[layer] for layer in slopes], [*slopes.values()])
        self._computed.clear()  # The graph holds `attend`, which holds this.
