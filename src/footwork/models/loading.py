"""Choosing a device and loading models onto it. Importing this does not import PyTorch."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from footwork.core.errors import ModelError
from footwork.models.chat_format import ChatFormat
from footwork.models.hub import adapter_folder, model_folder, prepare_libraries
from footwork.models.memory import memory_remedy, release_memory

if TYPE_CHECKING:
    import torch
    from transformers import PreTrainedConfig, PreTrainedTokenizerBase

CPU_STUDENT = "HuggingFaceTB/SmolLM2-135M-Instruct"
# The architectures that are shown images, by how they cut one up.
VISION_FAMILIES = {
    "idefics3": "tiles",
    "smolvlm": "tiles",
    "qwen2_vl": "grid",
    "qwen2_5_vl": "grid",
    "qwen3_vl": "grid",
}
# Apache-2.0 models, each with the least GPU memory in GiB at which it is the default.
_GPU_STUDENTS = (
    (20, "Qwen/Qwen3-4B-Instruct-2507"),
    (11, "Qwen/Qwen3-1.7B"),
    (5, "Qwen/Qwen3-0.6B"),
)


def best_device() -> torch.device:
    """The GPU if there is one."""
    prepare_libraries()
    import torch

    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def compute_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where it is faster. An Intel core without AMX multiplies it at half the speed."""
    import torch

    if device.type == "cuda":
        faster = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        cpu = torch.cpu.get_capabilities()
        faster = bool(cpu.get("amx_bf16" if "Intel" in cpu["cpu_name"] else "avx512_bf16"))
    return torch.bfloat16 if faster else torch.float32


def default_student() -> str:
    """The student for this machine."""
    device = best_device()
    import torch

    if device.type == "cpu":
        return CPU_STUDENT
    gib = torch.cuda.get_device_properties(device).total_memory / 2**30
    if compute_dtype(device) == torch.float32:
        gib /= 2
    return next((name for least, name in _GPU_STUDENTS if gib >= least), CPU_STUDENT)


def check_student(name: str | Path) -> None:
    """Refuse a model that cannot be a student, without fetching or loading its weights."""

    config = load_config(name)
    from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

    sees = sees_images(name)
    writes_text = sees or config.model_type in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES
    if not writes_text or not (tokenizer := load_tokenizer(name)).chat_template:
        raise ModelError(f"{name} is not a chat model; name an instruct model like {CPU_STUDENT}.")
    ChatFormat.of(tokenizer, images=sees)
    if sees:
        load_image_processor(name)


def sees_images(name: str | Path) -> bool:
    """Whether a model is shown screenshots. Its weights are neither fetched nor loaded."""
    return load_config(name).model_type in VISION_FAMILIES


def max_positions(config: PreTrainedConfig) -> int | None:
    """The longest sequence that a model can take, if it has a limit."""
    return getattr(config.get_text_config(), "max_position_embeddings", None)


def load_config(name: str | Path) -> PreTrainedConfig:
    folder = model_folder(name, weights=False)
    from transformers import AutoConfig

    with _reading(name):
        config: PreTrainedConfig = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    return config


def load_tokenizer(name: str | Path) -> PreTrainedTokenizerBase:
    """A vision model's has the chat template of its processor, which alone may know images."""
    folder = model_folder(name, weights=False)
    from transformers import AutoTokenizer, ProcessorMixin

    if (adapter := adapter_folder(name)) and (adapter / "tokenizer_config.json").is_file():
        folder = adapter
    with _reading(name):
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        if sees_images(name):
            own = ProcessorMixin.get_processor_dict(folder)[0].get("chat_template")
            tokenizer.chat_template = own or tokenizer.chat_template
    return tokenizer


def load_image_processor(name: str | Path) -> Any:
    """Always Pillow's, so that the pixels do not depend on what else is installed."""
    folder = model_folder(name, weights=False)
    from transformers import AutoImageProcessor

    with _reading(name):
        return AutoImageProcessor.from_pretrained(folder, backend="pil", trust_remote_code=False)


def load_student(name: str | Path, *, move: bool = True) -> Any:
    """A chat model, with its vision tower if it is shown images."""
    return load_model(name, "ImageTextToText" if sees_images(name) else "CausalLM", move=move)


def load_model(
    name: str | Path,
    head: str = "CausalLM",
    *,
    dtype: torch.dtype | None = None,
    move: bool = True,
    **options: Any,
) -> Any:
    """A frozen `AutoModelFor{head}` for the best device, and on it if `move` is set.

    No code or pickle of the model's is run.
    """
    folder = model_folder(name)
    import transformers

    release_memory()
    device = best_device()
    with _reading(name), memory_remedy(f"loading {name}; name a smaller model"):
        model, report = getattr(transformers, f"AutoModelFor{head}").from_pretrained(
            folder,
            dtype=dtype or compute_dtype(device),
            trust_remote_code=False,
            use_safetensors=True,
            output_loading_info=True,
            **options,
        )
        if report["missing_keys"]:  # They would be left random.
            raise ModelError(f"{name} lacks the weights of a {head} model; name one of that kind.")
        if adapter := adapter_folder(name):
            from footwork.models.adapters import with_adapter

            model = with_adapter(model, adapter)
        return (model.to(device) if move else model).eval().requires_grad_(False)


@contextmanager
def _reading(name: str | Path) -> Iterator[None]:
    from safetensors import SafetensorError

    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
        raise ModelError(
            f"Cannot load {name} ({cause}); name a complete safetensors model that needs no "
            "code of its own."
        ) from error
