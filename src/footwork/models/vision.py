"""What a screenshot becomes for a vision model: tokens in its prompt, and tensors beside them.

It needs only the model's Pillow image processor. A whole processor would need torchvision.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from math import isqrt
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from PIL import Image
    from torch import Tensor

from footwork.core.errors import ModelError, WorkspaceError
from footwork.models.hub import model_folder
from footwork.models.images import read_image
from footwork.models.loading import VISION_FAMILIES, load_config, load_image_processor
from footwork.store.blobs import Blobs

_MOST_TILES_ACROSS = 4  # As SmolVLM was trained.


class Vision(ABC):
    """One model's way with images. Each fills at most `most_tokens` image tokens."""

    token: str  # Stands for an image in the chat template, and for a part of one in a prompt.

    def __init__(self, model: str | Path, most_tokens: int, blobs: Blobs | None) -> None:
        from transformers.image_utils import SizeDict

        self._folder = model_folder(model, weights=False)
        self._config: Any = load_config(model)
        self._processor = load_image_processor(model)
        self._processor.size = SizeDict(**self._size(most_tokens))
        self._blobs = blobs

    def text(self, image: str) -> str:
        """What takes the place of `token` in a prompt. Only the image's header is decoded."""
        with self._opened(image) as picture:
            width, height = picture.size
            return self._text(self._processor.get_number_of_image_patches(height, width, {}))

    def inputs(self, ids: Sequence[int], image: str) -> dict[str, Tensor]:
        """The model's arguments for the image whose tokens are among `ids`."""
        with self._opened(image) as picture:
            return dict(self._processor(images=[picture.convert("RGB")], return_tensors="pt"))

    def processor_files(self) -> dict[str, str]:
        """The files, by name, with which other software sizes images as this does."""
        files = {
            path.name: path.read_text(encoding="utf-8")
            for path in self._folder.glob("*processor_config.json")
        }
        files["preprocessor_config.json"] = images = self._processor.to_json_string()
        whole = json.loads(files.get("processor_config.json", "{}"))
        if "image_processor" in whole:  # It would be read first.
            whole["image_processor"] = json.loads(images)
            files["processor_config.json"] = json.dumps(whole, indent=2)
        return files

    @contextmanager
    def _opened(self, image: str) -> Iterator[Image.Image]:
        from PIL import Image

        if self._blobs is None:
            raise ModelError("An observation has an image; give the model its workspace's `blobs`.")
        try:
            with Image.open(BytesIO(read_image(self._blobs, image))) as picture:
                yield picture
        except (OSError, SyntaxError, Image.DecompressionBombError) as error:
            raise WorkspaceError(
                f"The screenshot {self._blobs.path(image)} is damaged; restore it, or collect the "
                "trajectories again."
            ) from error

    @abstractmethod
    def _size(self, most_tokens: int) -> dict[str, int]:
        """The image processor's `size`."""

    @abstractmethod
    def _text(self, patches: Any) -> str:
        """`patches` is what the image processor counts for an image."""


class _Tiles(Vision):
    """SmolVLM and Idefics3: square tiles row by row, then the whole image as one more."""

    token = "<image>"

    @property
    def _tile_tokens(self) -> int:
        tower = self._config.vision_config
        return int((tower.image_size // tower.patch_size // self._config.scale_factor) ** 2)

    def _size(self, most_tokens: int) -> dict[str, int]:
        tiles = max(1, most_tokens // self._tile_tokens - 1)
        across = min(isqrt(tiles), _MOST_TILES_ACROSS)
        return {"longest_edge": across * self._processor.max_image_size["longest_edge"]}

    def _text(self, patches: Any) -> str:
        _, rows, columns = patches
        edge, tile = "<fake_token_around_image>", self.token * self._tile_tokens
        lines = [
            "".join(f"{edge}<row_{row + 1}_col_{column + 1}>{tile}" for column in range(columns))
            for row in range(rows)
        ]
        return "\n".join([*lines, *[""] * bool(lines), f"{edge}<global-img>{tile}{edge}"])


class _Grid(Vision):
    """Qwen's models and UI-TARS: a token for each square of patches. Their `size` is an area."""

    token = "<|image_pad|>"

    def inputs(self, ids: Sequence[int], image: str) -> dict[str, Tensor]:
        """Without the token types, the model would place the image as a line and not a grid."""
        import torch

        types = torch.tensor([ids]) == self._config.image_token_id
        return super().inputs(ids, image) | {"mm_token_type_ids": types.long()}

    def _size(self, most_tokens: int) -> dict[str, int]:
        pixels = (self._processor.patch_size * self._processor.merge_size) ** 2
        return {"shortest_edge": 4 * pixels, "longest_edge": most_tokens * pixels}

    def _text(self, patches: Any) -> str:
        return self.token * int(patches // self._processor.merge_size**2)


def load_vision(model: str | Path, most_tokens: int, blobs: Blobs | None) -> Vision | None:
    """Nothing for a model that reads text only."""
    family = VISION_FAMILIES.get(load_config(model).model_type)
    if family is None:
        return None
    return (_Tiles if family == "tiles" else _Grid)(model, most_tokens, blobs)
