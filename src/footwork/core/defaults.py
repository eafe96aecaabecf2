"""Defaults and limits that can be had without importing the pipeline."""

from pathlib import Path

DEFAULT_WORKSPACE = Path("footwork-workspace")
DEFAULT_MINUTES = {"research": 18.0, "operate": 45.0}
MAX_STEPS = 500  # In an episode.
