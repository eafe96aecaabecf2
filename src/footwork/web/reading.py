"""All the work on a fetched file that needs neither network nor database.

As a program, this is the worker that `readers.py` starts: pickled jobs in, pickled results out.
"""

import gc
import os
import pickle
import queue
import resource
import signal
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple, NoReturn

from footwork.core.records import digest
from footwork.web.extract import Document, Format, UnreadableError, extract
from footwork.web.gist import gist
from footwork.web.index import Entry, index_entries
from footwork.web.inline import LINK_TARGET

MAX_SECONDS = 60
_MAX_INDEX_CHARACTERS = 100_000_000
_MAX_MEMORY = 3 << 30
_FOLDER_ORIGIN = "http://folder.invalid/"


class Job(NamedTuple):
    """A file to read. If it is from a folder, `root` is that folder's `file:` address."""

    url: str
    body: bytes
    kind: Format
    charset: str | None = None
    modified: str = ""
    root: str | None = None


@dataclass(frozen=True, slots=True)
class Reading:
    """A document that is ready to be stored."""

    document: Document
    entries: list[Entry]
    wording: str
    gist: str


def read(job: Job) -> Reading:
    document = _extract_from_folder(job, job.root) if job.root else extract(*job[:5])
    page = document.page
    entries = index_entries(page)
    if sum(map(len, chain.from_iterable(entries))) > _MAX_INDEX_CHARACTERS:
        raise UnreadableError("too large to index")  # Each passage repeats its headings.
    wording = digest(document.has_title and page.title, LINK_TARGET.sub("]", page.markdown))
    return Reading(document, entries, wording, gist(page.url, entries) or wording)


def _extract_from_folder(job: Job, root: str) -> Document:
    """Read a file as if its folder were served, so that no link can lead out of the folder."""
    document = extract(_FOLDER_ORIGIN + job.url.removeprefix(root), *job[1:5])
    markdown = document.page.markdown.replace(_FOLDER_ORIGIN, root)
    return replace(
        document,
        page=document.page.model_copy(update={"url": job.url, "markdown": markdown}),
        links={},
        nofollow={},
        canonical=document.canonical and document.canonical.replace(_FOLDER_ORIGIN, root),
        refresh=document.refresh and document.refresh.replace(_FOLDER_ORIGIN, root),
    )


def serve() -> NoReturn:
    """Answer jobs until the crawler closes its end of the pipe, or dies."""
    with suppress(ValueError, OSError):  # macOS does not allow this limit.
        resource.setrlimit(resource.RLIMIT_AS, (_MAX_MEMORY, _MAX_MEMORY))
    gc.freeze()
    gc.set_threshold(100_000)  # Reading makes many objects, and few cycles.
    jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(jobs,), daemon=True).start()
    while True:
        job = jobs.get()
        signal.alarm(MAX_SECONDS)  # Its default action ends the process, even inside a C parser.
        try:
            result = pickle.dumps(read(job))
        except UnreadableError as error:
            result = pickle.dumps(error)
        signal.alarm(0)
        sys.stdout.buffer.write(len(result).to_bytes(8) + result)
        sys.stdout.buffer.flush()


def _listen(jobs: queue.SimpleQueue[Job]) -> None:
    try:
        while True:
            jobs.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)
