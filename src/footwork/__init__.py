"""Point Footwork at a website and get back a small model that can answer questions about it."""

from importlib import import_module
from typing import TYPE_CHECKING

from footwork.core.errors import FootworkError

if TYPE_CHECKING:
    from footwork.core.parts import Question, check, search_backend, task_method, tool
    from footwork.core.records import Hit, Page
    from footwork.pipeline.agent import Agent
    from footwork.pipeline.api import (
        ask,
        collect,
        crawl,
        curate_trajectories,
        learn,
        page,
        preview,
        search,
        status,
        tasks,
    )
    from footwork.pipeline.doctor import doctor
    from footwork.pipeline.evaluating.api import compare, eval, rescore
    from footwork.pipeline.exchange import export
    from footwork.pipeline.importing import import_file
    from footwork.pipeline.login import login
    from footwork.pipeline.model_export import export_model
    from footwork.pipeline.operate.api import do, explore
    from footwork.pipeline.training_api import train_dpo, train_rl, train_sft
    from footwork.web.browser import Browser

__all__ = [
    "Agent",
    "Browser",
    "FootworkError",
    "Hit",
    "Page",
    "Question",
    "ask",
    "check",
    "collect",
    "compare",
    "crawl",
    "curate_trajectories",
    "do",
    "doctor",
    "eval",
    "explore",
    "export",
    "export_model",
    "import_file",
    "learn",
    "login",
    "page",
    "preview",
    "rescore",
    "search",
    "search_backend",
    "status",
    "task_method",
    "tasks",
    "tool",
    "train_dpo",
    "train_rl",
    "train_sft",
]

# Each name is imported when it is first used, so that a command loads only its own stage.
_MODULES = {
    "core.parts": "Question check search_backend task_method tool",
    "core.records": "Hit Page",
    "pipeline.agent": "Agent",
    "pipeline.api": "ask collect crawl curate_trajectories learn page preview search status tasks",
    "pipeline.doctor": "doctor",
    "pipeline.evaluating.api": "compare eval rescore",
    "pipeline.exchange": "export",
    "pipeline.importing": "import_file",
    "pipeline.login": "login",
    "pipeline.model_export": "export_model",
    "pipeline.operate.api": "do explore",
    "pipeline.training_api": "train_dpo train_rl train_sft",
    "web.browser": "Browser",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names.split():
                return getattr(import_module(f"footwork.{module}"), name)
        raise AttributeError(f"module 'footwork' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
