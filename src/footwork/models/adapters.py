"""Folding a PEFT adapter into its base model."""

import warnings
from pathlib import Path
from typing import Any

import torch
from peft import PeftModel

from footwork.core.errors import ModelError


def with_adapter(base: Any, adapter: Path) -> Any:
    """PEFT only warns when none of an adapter's weights fit, so the result is compared."""
    before = _checksums(base)
    try:
        with warnings.catch_warnings(action="ignore"):
            model = PeftModel.from_pretrained(base, adapter, torch_device="cpu").merge_and_unload()
    except (RuntimeError, AttributeError) as error:
        cause = str(error).partition("\n")[0].rstrip(":. ")
        raise ModelError(
            f"The adapter {adapter} cannot be merged into its base model ({cause}); name a LoRA "
            "adapter that was trained on it."
        ) from None
    if _checksums(model) == before:
        raise ModelError(
            f"The adapter {adapter} changes nothing in its base model; it is untrained, or its "
            "weights are named for another model."
        )
    return model


def _checksums(model: torch.nn.Module) -> list[int]:
    as_bytes = (weight.detach().flatten().view(torch.uint8) for weight in model.parameters())
    return [sum(int(part.sum()) for part in each.split(1 << 22)) for each in as_bytes]
