"""`footwork export model`: a folder that other software loads, with a card."""

import json
import shutil
from pathlib import Path

from footwork.core.defaults import DEFAULT_WORKSPACE
from footwork.core.errors import ModelError, SettingsError
from footwork.core.records import Record
from footwork.evaluate.tables import scores_table
from footwork.models.hub import ADAPTER_FOLDER, base_of
from footwork.pipeline.evaluating import stored
from footwork.pipeline.student import Student, find_student, is_student
from footwork.store.workspace import Workspace, open_workspace

_NOT_IN_AN_ADAPTER = ("model*.safetensors*", "config.json", "generation_config.json")
_CARD = """\
---
{facts}
---

# {name}

{base}, fine-tuned by Footwork to {purpose}. It may repeat what that site showed it, so keep it as
private as the site. The base model's licence applies.

## Results

{results}

## Use

    footwork {command} --model FOLDER -w WORKSPACE

It needs the site's tools, which Footwork runs. To run them yourself, send `system_prompt.txt` as
the system message, and each result as a user message within `<tool_response>` tags. `tools.json`
has their schemas, and `footwork.json` the settings that they had in training. Decode greedily, and
stop after `</tool_call>` or `</answer>`.
"""


class ModelExport(Record):
    path: Path
    format: str

    def describe(self) -> str:
        return f"Wrote the model ({self.format}) to {self.path}"


def export_model(
    workspace: str | Path = DEFAULT_WORKSPACE,
    *,
    model: str | None = None,
    format: str | None = None,
    output: str | Path | None = None,
) -> ModelExport:
    """Write `merged` weights or an `adapter` to a new folder, by default in `exports`."""
    if (format := format or "merged") not in ("merged", "adapter"):
        raise SettingsError(f"--format for model cannot be {format!r}; choose merged or adapter.")
    if not is_student(model):
        raise ModelError(
            f"Footwork did not train {model}; name a folder in the workspace's models."
        )
    with open_workspace(workspace) as opened:
        student = find_student(opened, model)
        source = Path(student.model)
        target = Path(output or opened.folder / "exports" / f"{source.name}-{format}").expanduser()
        if target.exists() and (target.is_file() or any(target.iterdir())):
            raise SettingsError(f"{target} exists; move it, or give another --output.")
        adapter = source / ADAPTER_FOLDER
        if format == "adapter" and not (
            adapter.is_dir() and base_of(adapter) == student.manifest.base
        ):
            raise ModelError(
                f"{source.name} is not one adapter on its base model, since it was trained in full "
                "or in stages; export it merged."
            )
        draft = target.with_name(f".{target.name}.partial")
        shutil.rmtree(draft, ignore_errors=True)
        left_out = (ADAPTER_FOLDER, *_NOT_IN_AN_ADAPTER * (format == "adapter"))
        shutil.copytree(source, draft, ignore=shutil.ignore_patterns(*left_out))
        if format == "adapter":
            shutil.copytree(adapter, draft, dirs_exist_ok=True)
        for name, text in _notes(opened, student, format).items():
            (draft / name).write_text(text, encoding="utf-8")
        draft.replace(target)
    return ModelExport(path=target, format=format)


def _notes(workspace: Workspace, student: Student, format: str) -> dict[str, str]:
    name, manifest = Path(student.model).name, student.manifest
    results = [
        f"{each.exam.name}{', by the generator that wrote its lessons' * each.exam.synthetic}:\n\n"
        + scores_table(each.result.scores)
        for each in stored.every(workspace)
        if each.label == name
    ]
    is_local = Path(manifest.base).is_absolute()
    facts = {
        "library_name": "peft" if format == "adapter" else "transformers",
        "tags": ["footwork"],
    }
    facts |= {} if is_local else {"base_model": manifest.base}
    asks = manifest.skill == "research"
    card = _CARD.format(
        facts="\n".join(f"{key}: {json.dumps(value)}" for key, value in facts.items()),
        name=name,
        base=Path(manifest.base).name if is_local else manifest.base,
        purpose="answer questions about one website" if asks else "operate one web app",
        results="\n\n".join(results) or "It has not been evaluated.",
        command='ask "QUESTION"' if asks else 'do "TASK"',
    )
    return {
        "README.md": card,
        "system_prompt.txt": student.prompts.render(student.system_prompt, tools=student.tools),
        "tools.json": json.dumps([tool.model_dump() for tool in student.tools], indent=2),
    }
