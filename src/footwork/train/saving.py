"""Checkpoints and finished models. Each appears whole or not at all."""

import os
import pickle
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from footwork.core.errors import ModelError


@dataclass(frozen=True)
class Checkpoint:
    """The saved state of the run that `fingerprint` stands for, in a file beside its output."""

    output: Path
    fingerprint: str

    @property
    def path(self) -> Path:
        return _beside(self.output, "checkpoint")

    @property
    def curves(self) -> Path:
        return _beside(self.output, "curves")

    def load(self) -> dict[str, Any] | None:
        """The state, unless there is none, it is damaged or it belongs to another run."""
        try:
            state: dict[str, Any] = torch.load(self.path, map_location="cpu", weights_only=True)
        except OSError, EOFError, RuntimeError, pickle.UnpicklingError:
            return None
        return state if state.get("fingerprint") == self.fingerprint else None

    def save(self, state: dict[str, Any]) -> None:
        draft = _beside(self.path, "partial")
        with _writing(self.path):
            torch.save(state | {"fingerprint": self.fingerprint}, draft)
            _flush(draft)
            draft.replace(self.path)

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
        _beside(self.path, "partial").unlink(missing_ok=True)


def check_output(output: Path) -> None:
    """Refuse, before training, an output that cannot be written or holds something else."""
    with _writing(output):
        output.parent.mkdir(parents=True, exist_ok=True)
        is_model = (output / "config.json").is_file() and any(output.glob("*.safetensors"))
        if output.exists() and not is_model and (output.is_file() or any(output.iterdir())):
            raise ModelError(f"{output} exists and is not a model; move it or name another folder.")


def save_model(
    model: PreTrainedModel,
    tokenizer: PreTrainedTokenizerBase,
    output: Path,
    extra_files: Mapping[str, str | bytes],
) -> None:
    """Write an ordinary Hugging Face folder, in place of any earlier model."""
    draft, earlier = _beside(output, "partial"), _beside(output, "earlier")
    with _writing(output):
        shutil.rmtree(draft, ignore_errors=True)
        model.save_pretrained(draft)
        tokenizer.save_pretrained(draft)
        for name, content in extra_files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content.encode() if isinstance(content, str) else content)
        for file in draft.rglob("*"):
            _flush(file)
        if output.exists():
            shutil.rmtree(earlier, ignore_errors=True)
            output.rename(earlier)
        draft.rename(output)
        shutil.rmtree(earlier, ignore_errors=True)


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(f"{path.name}.{suffix}")


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError, SafetensorError) as error:  # The last two are a full disk's.
        cause = str(error).partition("\n")[0]
        raise ModelError(
            f"Cannot write {path} ({cause}); free some space and run again."
        ) from error
