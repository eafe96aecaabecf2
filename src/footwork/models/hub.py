"""Finding a model's files: in a folder, in the local cache, or else on the Hugging Face Hub."""

import json
import logging
import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from footwork.core.errors import ModelError, TaskFileError

ADAPTER_FOLDER = "adapter"  # In a student that was trained with LoRA, beside its merged weights.
_DATASETS = "hf://datasets/"
_LONGEST_TIMEOUT = 86_400  # Seconds.
_SMALL_FILES = ["*.json", "*.jinja", "*.txt", "*.model"]
_WEIGHTS = ["model*.safetensors"]
_ADAPTER_CONFIG, _ADAPTER_WEIGHTS = "adapter_config.json", "adapter_model.safetensors"


def require_libraries() -> None:
    """Name the extra to install if the model libraries are absent. It imports none of them."""
    if not all(map(find_spec, ("torch", "transformers", "peft", "PIL", "tensorboard"))):
        raise ModelError(
            "PyTorch, transformers, PEFT, Pillow and TensorBoard are needed for models; "
            "install Footwork with its `train` extra: pip install '.[train]'"
        )


@cache
def prepare_libraries() -> None:
    """Make sure that the model libraries are installed, silent and send no telemetry."""
    require_libraries()
    import huggingface_hub
    import transformers
    from huggingface_hub import constants

    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    constants.HF_HUB_DISABLE_TELEMETRY = True  # It may have been imported already.
    # People set these very high to mean "never", which overflows httpcore2's wait to connect.
    for name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
        setattr(constants, name, min(getattr(constants, name), _LONGEST_TIMEOUT))
    huggingface_hub.logging.set_verbosity(logging.ERROR)
    transformers.logging.set_verbosity_error()
    transformers.logging.set_tqdm_hook(lambda bar, args, kw: bar(*args, **kw | {"disable": True}))


def model_folder(name: str | Path, *, weights: bool = True) -> Path:
    """The folder that holds a model, or an adapter's base. The network is used only if it is not
    cached."""
    prepare_libraries()
    from huggingface_hub import errors, try_to_load_from_cache
    from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

    if adapter := adapter_folder(name):
        name = base_of(adapter)
    folder = Path(name).expanduser()
    if (folder / "config.json").is_file():
        return folder
    if isinstance(name, Path) or name.startswith(("/", ".", "~")) or folder.exists():
        raise ModelError(f"{name} is not a folder with a config.json; name a model's folder.")
    try:
        config = try_to_load_from_cache(name, "config.json")
        if isinstance(config, str) and _is_complete(Path(config).parent):
            return Path(config).parent
        folder = _download(name, _SMALL_FILES)
        if not (folder / "config.json").is_file():
            raise ModelError(f"{name} is not in the transformers format; name a model that is.")
        return _download(name, _WEIGHTS) if weights else folder
    except errors.GatedRepoError:
        raise ModelError(
            f"The model {name} is gated; accept its terms on Hugging Face and run `hf auth login`."
        ) from None
    except errors.RepositoryNotFoundError, errors.HFValidationError:
        raise ModelError(
            f"No model or folder is named {name!r}; check the spelling, "
            "or run `hf auth login` if it is private."
        ) from None
    except (OSError, RuntimeError, httpx.HTTPError) as error:  # Xet raises the second.
        raise ModelError(
            f"The model {name} is not cached and cannot be downloaded ({type(error).__name__}); "
            "check its name, the network and the disk, or name a local folder."
        ) from None


def dataset_file(source: str | Path) -> Path:
    """A file's path. One named `hf://datasets/OWNER/NAME/FILE` is fetched if it is not cached."""
    if not str(source).startswith(_DATASETS):
        return Path(source).expanduser()
    if len(parts := str(source).removeprefix(_DATASETS).split("/", 2)) < 3:
        raise TaskFileError(f"{source} names no file; write {_DATASETS}OWNER/NAME/FILE.")
    prepare_libraries()
    import huggingface_hub
    from huggingface_hub import errors
    from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

    try:
        return Path(
            huggingface_hub.hf_hub_download("/".join(parts[:2]), parts[2], repo_type="dataset")
        )
    except errors.GatedRepoError:
        remedy = "is gated; accept its terms on Hugging Face and run `hf auth login`"
    except (OSError, RuntimeError, ValueError, httpx.HTTPError) as error:
        remedy = f"cannot be downloaded ({type(error).__name__}); check its name and the network"
    raise TaskFileError(f"{source} {remedy}.")


def weight_stamps(name: str | Path) -> list[tuple[Path, int]]:
    """Stands for a model's weights, without reading them."""
    files = sorted(model_folder(name).glob("*.safetensors"))
    if adapter := adapter_folder(name):
        files += [adapter / _ADAPTER_WEIGHTS, adapter / _ADAPTER_CONFIG]
    return [(file.resolve(), file.stat().st_mtime_ns) for file in files]


def adapter_folder(name: str | Path) -> Path | None:
    """The folder, if it holds a PEFT adapter and not a whole model."""
    folder = Path(name).expanduser()
    is_adapter = (folder / _ADAPTER_CONFIG).is_file() and not any(folder.glob(_WEIGHTS[0]))
    return folder if is_adapter else None


def base_of(adapter: Path) -> str:
    if not (adapter / _ADAPTER_WEIGHTS).is_file():
        raise ModelError(f"{adapter} lacks {_ADAPTER_WEIGHTS}; save the adapter as safetensors.")
    try:
        base: str = json.loads((adapter / _ADAPTER_CONFIG).read_bytes())["base_model_name_or_path"]
        return base.strip()
    except ValueError, KeyError, TypeError, AttributeError:
        raise ModelError(
            f"{adapter / _ADAPTER_CONFIG} names no base model; set base_model_name_or_path."
        ) from None


def _download(name: str, patterns: list[str]) -> Path:
    from huggingface_hub import snapshot_download

    return Path(snapshot_download(name, allow_patterns=patterns, ignore_patterns="*/*"))


def _is_complete(folder: Path) -> bool:
    """Weights are downloaded last, so with all of them present nothing is missing."""
    index = folder / "model.safetensors.index.json"
    weights = ["model.safetensors"]
    if index.is_file():
        weights = list(json.loads(index.read_bytes())["weight_map"].values())
    return all((folder / file).is_file() for file in {*weights, "tokenizer_config.json"})
