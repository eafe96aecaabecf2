"""A student loaded for training: which of its weights learn."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import torch
from transformers import PreTrainedModel

from footwork.core.settings.training import TrainSettings
from footwork.models.hub import ADAPTER_FOLDER
from footwork.models.loading import load_student, sees_images
from footwork.models.packing import can_pack, use_packing

_FULL_BELOW = 200e6  # Parameters.
_LEARNING_RATE = 3e-4
_REFERENCE_WIDTH = 576  # A wider model trained in full gets a rate lower in proportion.


class Trainable:
    """The model is still on the CPU."""

    def __init__(self, student: str, settings: TrainSettings) -> None:
        self.model: PreTrainedModel = load_student(student, move=False)
        self._frozen: Any = None
        if sees_images(student) and not settings.vision_tower:
            self._frozen = self.model.get_encoder("image")
        size = self.model.num_parameters() - (self._frozen.num_parameters() if self._frozen else 0)
        full = settings.method == "full" or (settings.method == "auto" and size < _FULL_BELOW)
        self.method: Literal["full", "lora"] = "full" if full else "lora"
        self.usual_rate = _LEARNING_RATE  # In supervised fine-tuning.
        self.adapted: Any = None
        if can_pack(self.model.config):
            use_packing(self.model)
        if full:
            self.model.requires_grad_(True)
            self.model.get_input_embeddings().requires_grad_(False)
            self.model.get_output_embeddings().requires_grad_(False)
            if self._frozen:
                self._frozen.requires_grad_(False)
            width = self.model.config.get_text_config().hidden_size
            self.usual_rate *= min(1, _REFERENCE_WIDTH / width)
        else:
            self.adapted = _with_lora(self.model, settings.lora_rank, self._frozen)
        self.model.train()

    @property
    def weights(self) -> list[torch.Tensor]:
        return [weight for weight in self.model.parameters() if weight.requires_grad]

    def save_memory(self) -> None:
        """Keep only each layer's input for the backward pass."""
        if self.model.supports_gradient_checkpointing:
            layers = self.model.get_decoder() if self._frozen else self.model
            layers.activation_checkpointing_enable()

    def adapter_files(self, base: str) -> dict[str, bytes]:
        """By their paths in the model's folder. There are none after training in full."""
        if self.adapted is None:
            return {}
        self.adapted.active_peft_config.base_model_name_or_path = base
        with TemporaryDirectory() as folder:
            self.adapted.save_pretrained(folder, save_embedding_layers=False)
            files = Path(folder).glob("adapter_*")
            return {f"{ADAPTER_FOLDER}/{file.name}": file.read_bytes() for file in files}

    def merged(self) -> PreTrainedModel:
        """The model with any adapter folded into its weights. Training is then over."""
        if self.adapted is not None:
            self.adapted.merge_and_unload()
        return self.model


def _with_lora(model: PreTrainedModel, rank: int, frozen: torch.nn.Module | None) -> Any:
    from peft import LoraConfig, get_peft_model

    inside = (rf"{re.escape(name)}\..*" for name, part in model.named_modules() if part is frozen)
    config = LoraConfig(
        r=rank, lora_alpha=2 * rank, target_modules="all-linear", exclude_modules=next(inside, None)
    )
    return get_peft_model(model, config, autocast_adapter_dtype=False)
