"""Workspaces over small sites, searched by keywords alone so that no model is loaded."""

from pathlib import Path

import footwork

ORCHARD = Path(__file__).parent.parent / "examples" / "orchard"
SMALL_READER = "google/flan-t5-base"
NO_RERANKER = f'[ask]\nreader = "{SMALL_READER}"\n[tools]\nreranker = ""\n'


def crawled(folder: Path, source: Path, settings: str = "") -> Path:
    folder.mkdir(exist_ok=True)
    (folder / "footwork.toml").write_text(NO_RERANKER + settings)
    footwork.crawl(source, folder)
    return folder


def site_of(folder: Path, pages: dict[str, str]) -> Path:
    """A workspace over these pages, by file name."""
    site = folder / "site"
    site.mkdir(exist_ok=True)
    for name, text in pages.items():
        (site / name).write_text(text, encoding="utf-8")
    return crawled(folder / "workspace", site)
