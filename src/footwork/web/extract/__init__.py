"""Turning a fetched file into a page of Markdown."""

from dataclasses import replace
from pathlib import PurePosixPath
from typing import Literal
from urllib.parse import unquote, urlsplit

from w3lib.encoding import html_to_unicode

from footwork.web.extract.document import Document, UnreadableError, first_year
from footwork.web.extract.html import read_html
from footwork.web.extract.text import read_markdown, read_text

__all__ = ["Document", "Format", "UnreadableError", "extract", "format_of"]

Format = Literal["html", "markdown", "text", "pdf"]

_TITLE_CHARACTERS = 300
_BY_TYPE: dict[str, Format] = {
    "text/html": "html",
    "application/xhtml+xml": "html",
    "text/markdown": "markdown",
    "text/x-markdown": "markdown",
    "application/pdf": "pdf",
}
_BY_SUFFIX: dict[str, Format] = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
    **dict.fromkeys((".txt", ".text", ".rst"), "text"),
    ".pdf": "pdf",
}


def format_of(url: str, media_type: str) -> Format | None:
    """How a file is read, if it can be. Its name decides where the server's type says little."""
    if media_type in _BY_TYPE:
        return _BY_TYPE[media_type]
    named = _BY_SUFFIX.get(_path(url).suffix.lower())
    if media_type == "text/plain":
        return "markdown" if named == "markdown" else "text"
    if media_type == "application/octet-stream":
        return named
    return None if media_type else named or "html"


def extract(
    url: str, body: bytes, kind: Format = "html", charset: str | None = None, modified: str = ""
) -> Document:
    """Read a file. `charset` and `modified` are from its Content-Type and Last-Modified."""

    if kind == "pdf":
        from footwork.web.extract.pdf import read_pdf

        document = read_pdf(url, body)
    else:
        charset = charset or ("" if kind == "html" else "utf-8")  # Only HTML declares its own.
        _, text = html_to_unicode(f"charset={charset}", body)
        if "\0" in text[:1024]:
            raise UnreadableError("binary")
        if kind == "html":
            document = read_html(url, text.encode())
        else:
            read = read_markdown if kind == "markdown" else read_text
            document = read(url, text.replace("\r\n", "\n").replace("\0", ""))
    page = document.page
    title = page.title[:_TITLE_CHARACTERS] or _path(url).name or url
    year = page.year or first_year([modified])
    completed = page.model_copy(update={"title": title, "year": year})
    return replace(document, page=completed, has_title=bool(page.title))


def _path(url: str) -> PurePosixPath:
    return PurePosixPath(unquote(urlsplit(url).path))
