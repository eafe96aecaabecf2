"""Point Footwork at a website and get back a small model that can answer questions about it."""

from footwork.core.errors import FootworkError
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
lazy from footwork.pipeline.evaluating.api import compare, eval, rescore
lazy from footwork.pipeline.exchange import export
lazy from footwork.pipeline.importing import import_file
lazy from footwork.pipeline.login import login
lazy from footwork.pipeline.operate.api import do, explore
lazy from footwork.pipeline.training_api import train_dpo, train_rl, train_sft
lazy from footwork.web.browser import Browser

__all__ = [
    "Agent",
    "Browser",
    "FootworkError",
    "ask",
    "collect",
    "compare",
    "crawl",
    "curate_trajectories",
    "do",
    "eval",
    "explore",
    "export",
    "import_file",
    "learn",
    "login",
    "page",
    "preview",
    "rescore",
    "search",
    "status",
    "tasks",
    "train_dpo",
    "train_rl",
    "train_sft",
]
