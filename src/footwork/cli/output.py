"""Printing results: JSON for programs, plain text for people."""

import re
import sys
from collections.abc import Callable

import typer

from footwork.core.errors import ConsentError

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def show(result: object, text: str, *, as_json: bool) -> None:
    """Print one or the other. A page's text cannot send commands to the terminal."""
    from pydantic_core import to_json

    if as_json:
        text = to_json(result, indent=2).decode()
    print(_harmless(text))


def review(text: str, *, ask: bool) -> None:
    """Show a preview on stderr. At a terminal, `ask` lets the user stop there."""
    tell(f"{text}\n")
    if ask and _at_a_terminal():
        typer.confirm("Go on with the whole run?", default=True, abort=True, err=True)


def tell(text: str) -> None:
    print(_harmless(text), file=sys.stderr)


def agrees(question: str) -> bool:
    """No, unless someone at a terminal says yes."""
    return _at_a_terminal() and typer.confirm(_harmless(question), default=False, err=True)


def with_consent[T](command: Callable[[bool], T], yes: bool) -> T:
    """Run a command; if it needs the user's consent, ask, and run it again with that."""
    try:
        return command(yes)
    except ConsentError as error:
        if not agrees(f"{str(error).rpartition(';')[0]}. Go on?"):
            raise
    return command(True)


def _at_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _harmless(text: str) -> str:
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
