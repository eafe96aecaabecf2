"""The crawler: from a URL or a folder to stored, indexed pages."""

import sqlite3
from pathlib import Path

from footwork.core.errors import SiteError
from footwork.core.settings import Settings
from footwork.core.settings.web import CrawlSettings
from footwork.web.crawl.reasons import FORBIDDEN, NOINDEX
from footwork.web.crawl.source import parse_source
from footwork.web.crawl.summary import CrawlSummary, Tally
from footwork.web.logins import Logins
from footwork.web.readers import Readers

__all__ = ["CrawlSummary", "Tally", "crawl"]

_NOT_SERVED = "Script is run only for a URL; serve the folder, and crawl its address."


async def crawl(
    source: str, database: sqlite3.Connection, settings: CrawlSettings, logins: Logins | None = None
) -> CrawlSummary:
    """Store the pages of a site or a folder, or bring them up to date. It resumes if interrupted.

    `logins` are the workspace's, with its browser settings.
    Raises `SiteError` if no page can be had.
    """

    place = parse_source(source)
    async with Readers() as readers:  # The workers start up while the rest is imported.
        if isinstance(place, Path):
            from footwork.web.crawl.folder import crawl_folder

            summary = await crawl_folder(place, database, settings, readers)
            if summary.empty.count:
                summary = summary.model_copy(update={"why_empty": _NOT_SERVED})
        else:
            from footwork.web.crawl.site import crawl_site

            logins = logins or Logins(Settings(), None)
            whole = logins.settings.model_copy(update={"crawl": settings})
            summary = await crawl_site(place, database, Logins(whole, logins.folder), readers)
    if not summary.pages:
        raise SiteError(_why_nothing(summary))
    return summary


def _why_nothing(summary: CrawlSummary) -> str:
    if summary.empty.count:
        return (
            f"The pages of {summary.root} were found empty, because script draws them. "
            f"{summary.why_empty}"
        )
    for reason in (NOINDEX, FORBIDDEN):
        if reason in summary.skipped:
            return (
                f"The pages of {summary.root} are {reason}; "
                "if the site is yours, set crawl.obey_robots = false."
            )
    seen = "".join(f" ({tally.count} {why})" for why, tally in list(summary.skipped.items())[:1])
    return f"{summary.root} has no readable page{seen}; give one with HTML, Markdown, text or PDF."
