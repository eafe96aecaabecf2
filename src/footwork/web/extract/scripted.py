"""Telling a page that script has yet to draw from one that merely has scripts."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from footwork.web.inline import LINK_TARGET

_PLACEHOLDER = re.compile(
    r"\W*(?:(?:loading|please wait)(?: [\w ]{0,30}(?:\.\.\.|…))?\W*"
    r"|(?:[^.]{0,60}\b(?:enable|turn on|switch on|allow|activate)\b.{0,20}\bjavascript\b"
    r"|(?:this|the|our|sorry|we)\b.{0,60}\b(?:requires?|needs?|without) javascript\b"
    r"|javascript (?:is|must be|needs to be) (?:required|needed|disabled|enabled|off)\b).{0,120})",
    re.IGNORECASE,
)
_RUNS = (
    "script:not([type]), script[type=''], script[type=module i], script[type*=javascript i], "
    "script[type*=babel i]"
)
_APP_ROOTS = (
    "#root, #app, #__next, #__nuxt, #___gatsby, #svelte, #q-app, #app-root, #react-root, "
    "#swagger-ui, app-root, redoc, router-outlet, router-view, [ng-view], [ui-view], "
    "[data-reactroot], main:not([hidden]), [role=main]"
)
_CONTAINERS = ":is(div, section, article):is(#content, #main, #page, #view, #container), article"
_UNSPOKEN = ("script", "style", "noscript", "template")
# The most that a page may say beside a sign, and still count as a shell.
_BESIDE_AN_APP_ROOT = 3000
_BESIDE_A_HINT = 400


def needs_script(tree: LexborHTMLParser, markdown: str) -> bool:
    """Whether the page has scripts, and an empty place where its content should be."""
    if len(markdown) > 4 * _BESIDE_AN_APP_ROOT or tree.css_first(_RUNS) is None:
        return False
    length = len(LINK_TARGET.sub("]", markdown))
    if length > _BESIDE_AN_APP_ROOT:
        return False
    if any(map(_is_empty, tree.css(_APP_ROOTS))):
        return True
    if length > _BESIDE_A_HINT:
        return False
    lines = _below_headings(markdown)
    return (
        all(map(_PLACEHOLDER.fullmatch, lines))
        or any(_PLACEHOLDER.fullmatch(line) and "script" not in line.lower() for line in lines)
        or any(map(_is_empty, tree.css(_CONTAINERS)))
        or any("-" in (node.tag or "") for node in tree.css("body > *, main > *"))  # Shadow DOM.
    )


def is_placeholder(markdown: str) -> bool:
    """Whether a page only says that it is loading, or asks for JavaScript."""
    lines = _below_headings(markdown)
    return bool(lines) and all(map(_PLACEHOLDER.fullmatch, lines))


def _below_headings(markdown: str) -> list[str]:
    return [line for line in markdown.split("\n") if line and not line.startswith("#")]


def _is_empty(node: LexborNode) -> bool:
    text = node.text()
    for unspoken in node.css(", ".join(_UNSPOKEN)):
        text = text.replace(unspoken.text(), "", 1)
    text = " ".join(text.split())
    return (not text and node.css_first("img") is None) or bool(_PLACEHOLDER.fullmatch(text))
