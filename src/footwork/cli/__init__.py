"""The command line. Importing a module adds its commands."""

import sqlite3
import sys

from footwork.cli import evaluate, exchange, login, operate, serve, train  # noqa: F401
from footwork.cli.commands import app
from footwork.core.errors import FootworkError


def main() -> None:
    """Run a command. What the user can mend ends in one line, not a traceback."""
    try:
        app()
    except FootworkError as error:
        sys.exit(f"error: {' '.join(str(error).split())}")
    except (OSError, sqlite3.OperationalError) as error:
        sys.exit(f"error: {error}; mend that, and the same command resumes.")
