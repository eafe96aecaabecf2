"""How much memory a run will take, worked out before it starts."""

from itertools import product
from typing import NamedTuple

import psutil
import torch

from footwork.core.errors import ModelError
from footwork.models.cpu_attention import LONGEST_KEPT
from footwork.train.trainable import Trainable

_OPTIMISER_BYTES = 16  # For a trained weight: its copy, gradient and two moments in float32.
_OVERHEAD = 1 << 30  # The libraries' own.
_SUPERVISED_SHARE = 0.4
_GPU_PASS = 8192
_LEAST_PASS = {2: 1152, 4: 576}  # By the bytes of a number: a faster type needs more to be busy.
_COMFORTABLE = 0.6  # Of the memory. Above it, activations are recomputed.


class MemoryPlan(NamedTuple):
    pass_tokens: int
    recompute: bool
    needed: int  # Bytes.


def device_memory(device: torch.device) -> int:
    """The bytes that are free."""
    if device.type == "cpu":
        return int(psutil.virtual_memory().available)
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + cached


def plan_memory(
    student: Trainable, device: torch.device, longest: int, pass_tokens: int | None, shards: int
) -> MemoryPlan:
    """The fastest way that fits. `longest` is the longest sequence, which no pass can divide."""
    free = device_memory(device)
    small = pass_tokens or max(_LEAST_PASS[student.model.dtype.itemsize], longest * 5 // 4)
    large = small if pass_tokens or device.type == "cpu" else max(small, _GPU_PASS)
    plans = [
        MemoryPlan(size, again, estimate(student, device, max(size, longest), again, shards))
        for again, size in product((False, True), (large, small))
    ]
    comfortable = (plan for plan in plans if plan.needed <= _COMFORTABLE * free)
    plan = next(comfortable, min(plans, key=lambda plan: plan.needed))
    if plan.needed > free:
        remedies = ['set train.method = "lora"'] * (student.method == "full")
        remedies += ["lower agent.context_tokens", "name a smaller student"]
        raise ModelError(
            f"Training needs about {plan.needed / 2**30:.1f} GiB, and the {device.type} has "
            f"{free / 2**30:.1f} free; {', '.join(remedies)}, or shard it over GPUs with FSDP."
        )
    return plan


def estimate(
    student: Trainable, device: torch.device, tokens: int, recompute: bool, shards: int = 1
) -> int:
    """The peak, in bytes, with passes of so many tokens."""
    model, config = student.model, student.model.config.get_text_config()
    size, width, heads = model.dtype.itemsize, config.hidden_size, config.num_attention_heads
    inner = getattr(config, "intermediate_size", None) or 4 * width
    attended = heads * (getattr(config, "head_dim", None) or width // heads)
    layer = size * (4 * inner + 4 * width + 6 * attended) + 8 * width + 4 * attended
    if device.type == "cpu":
        layer += size * heads * min(tokens, LONGEST_KEPT) // 2  # Attention weights.
    depth = config.num_hidden_layers
    activations = depth * size * width + 2 * layer if recompute else depth * layer
    logits = _SUPERVISED_SHARE * config.vocab_size * (4 + 2 * size)
    trained = sum(weight.numel() for weight in student.weights)
    lasting = (size * model.num_parameters() + _OPTIMISER_BYTES * trained) / shards
    return int(_OVERHEAD + lasting + tokens * (activations + logits))
