"""Prompt templates: files in the package, which files of the same name in a folder override."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import jinja2
import jinja2.sandbox

from footwork.core.errors import SettingsError

_PACKAGED = Path(__file__).parent.parent / "prompts"


class Prompts:
    """Renders `NAME.j2`. A variable that a template names but is not given is an error."""

    def __init__(self, overrides: Path | None = None) -> None:
        files = jinja2.FileSystemLoader([overrides, _PACKAGED] if overrides else _PACKAGED)
        # Read once, so that an edit in the middle of a run cannot part a prompt from its digest.
        self._read = cache(lambda name: files.get_source(self._templates, name)[0])
        self._templates: jinja2.Environment = jinja2.sandbox.SandboxedEnvironment(
            loader=jinja2.FunctionLoader(self._read),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )

    def source(self, name: str) -> str:
        """The text of the template that is in force."""
        with _blaming(name):
            return self._read(f"{name}.j2")

    def render(self, name: str, /, **variables: object) -> str:
        with _blaming(name):
            return self._templates.get_template(f"{name}.j2").render(variables).strip()


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except (jinja2.TemplateError, OSError, TypeError, ValueError) as error:
        raise SettingsError(f"The prompt {name}.j2 is broken ({error}); mend it.") from error
