"""Markdown within a line: escaping text on the way in, and reading it back as plain text."""

import re
from dataclasses import dataclass

_CODE = r"(?<!`)(?:`(?!`)[^`]++`(?!`)|``(?!`).+?(?<!`)``(?!`))"
_LABEL = rf"(?:[^\[\]\\`]++|\\.|{_CODE}|\[[^\[\]]*+\](?!\()){{0,100}}+"
_TARGET = r"\(<?(?P<url>(?:[^\s()<>]++|\([^\s()]*+\))*+)>?(?: \"[^\"]*+\")?\)"
LINK_TARGET = re.compile(r"\]\([^\s()]*+\)")
LINK = re.compile(rf"\[(?P<label>{_LABEL})\]{_TARGET}")
CODE_SPAN = re.compile(_CODE)
_IMAGE = r"!\[(?P<alt>(?:[^\[\]\\]++|\\.)*+)\]\([^()]*+\)"
_LINKED_IMAGE = re.compile(rf"(?<=\[){_IMAGE}")
_MARKUP = re.compile(
    r"(?=[`\\!\[<*_])(?:"
    rf"(?P<code>{_CODE})|\\(?P<escaped>[!-/:-@\[-`{{-~])|{_IMAGE}|{LINK.pattern}"
    r"|<(?P<address>https?://[^\s<>]++)>|(?P<newline><br ?/?>)"
    r"|</?[a-zA-Z][a-zA-Z0-9]*+(?:[ /][^<>]*+)?>"
    r"|(?P<stars>\*{1,3}+)(?P<starred>[^\s*][^*]*+)(?<![\s\\])(?P=stars)"
    r"|(?<!\w)(?P<bars>_{1,3}+)(?P<barred>[^\s_][^_]*+)(?<![\s\\])(?P=bars)(?!\w))"
)
_ANY_MARKUP = re.compile(r"\\|\[|<|\*|``|_(?<!\w_)")
_NEEDS_ESCAPE = re.compile(  # Each branch starts with a literal, which lets the scan skip ahead.
    r"`|\\(?![^\W_]| )|\*(?! )|_(?<![^\W_]_)(?! )|<(?=[a-zA-Z/])|\((?<=\]\()|!(?=\0)"
)
_BLOCK_START = re.compile(
    r"[-+*:](?= |$)|#(?=#* )|[>|]|[-=](?=[-=| :]*$)|~(?=~~)|\d{1,9}(?=[.)](?: |$))"
)


@dataclass(frozen=True, slots=True)
class Link:
    """A link's label, as plain text, and where it leads."""

    text: str
    url: str


def escape(text: str) -> str:
    """Text with a backslash before whatever would read as markup, and before little else."""
    return _NEEDS_ESCAPE.sub(_backslashed, text)


def escape_start(line: str) -> str:
    """A line that cannot be taken for a heading, list item, definition, fence or table row."""
    if (start := _BLOCK_START.match(line)) is None:
        return line
    at = start.end() if line[0].isdigit() else 0
    return f"{line[:at]}\\{line[at:]}"


def code_span(code: str) -> str:
    if "`" not in code:
        return f"`{code}`"
    return escape(code) if "``" in code else f"`` {code} ``"


def link_target(url: str) -> str:
    return url.replace("(", "%28").replace(")", "%29") if url.count("(") != url.count(")") else url


def plain(markdown: str, links: list[Link]) -> str:
    """The text without markup, but for backticks around code. Its links are added to `links`."""
    if not _ANY_MARKUP.search(markdown):
        return markdown

    def replace(match: re.Match[str]) -> str:
        match match.lastgroup:
            case "code":
                code = match[0]
                return f"`{code[2:-2].strip()}`" if code[1] == "`" else code
            case "url":
                label = plain(match["label"], [])
                links.append(Link(label, match["url"]))
                return label
            case "address":
                links.append(Link(match["address"], match["address"]))
                return match["address"]
            case "escaped":
                return match["escaped"]
            case "newline":
                return "\n"
            case None:
                return ""
            case inner:
                return plain(match[inner], links)

    if "[![" in markdown:
        markdown = _LINKED_IMAGE.sub(r"\g<alt>", markdown)
    return _MARKUP.sub(replace, markdown)


def _backslashed(match: re.Match[str]) -> str:
    return "\\" + match[0]
