"""Point Footwork at a website and get back a small model that can answer questions about it."""

from footwork.core.errors import FootworkError
lazy from footwork.core.parts import Question, check, search_backend, task_method, tool
lazy from footwork.core.records import Hit, Page
lazy from footwork.pipeline.agent import Agent
lazy from footwork.pipeline.api import (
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
lazy from footwork.pipeline.doctor import doctor
lazy from footwork.pipeline.evaluating.api import compare, eval, rescore
lazy from footwork.pipeline.exchange import export
lazy from footwork.pipeline.importing import import_file
lazy from footwork.pipeline.login import login
lazy from footwork.pipeline.model_export import export_model
lazy from footwork.pipeline.operate.api import do, explore
lazy from footwork.pipeline.training_api import train_dpo, train_rl, train_sft
lazy from footwork.web.browser import Browser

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
