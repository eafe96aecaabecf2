"""Putting an export in place: all at once, and never over someone's own work."""

import fcntl
import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from footwork.core.errors import SettingsError
from footwork.core.records import digest
from footwork.formats.chat import Row, llama_factory_entry

# The last line of a card tells that it and its data file are as an export left them.
_SEAL = "<!-- footwork export: data sha256 {}, card {} -->\n"
_SEALED = re.compile(r"(.*)" + _SEAL.format(r"(\w+)", r"(\w+)"), re.DOTALL)
_MAX_CARD_BYTES = 1_000_000


class Destination:
    """A data file, its card, and maybe the `dataset_info.json` that lists it."""

    def __init__(self, path: Path, entry: Row | None, *, force: bool) -> None:
        self.path = path
        self.card = path.with_name(f"{path.name}.card.md")
        self.images = path.with_name(f"{path.name}.images")  # Its files are named by content.
        self.index = path.with_name("dataset_info.json") if entry else None
        if path == self.index:
            raise SettingsError(f"{path.name} lists the data files; choose another --output.")
        for target in filter(None, (path, self.card, self.index)):
            if target.exists() and not target.is_file():
                raise SettingsError(f"{target} is not an ordinary file; choose another --output.")
        self._datasets = _read_index(self.index) if self.index else {}
        self.replaced = self._foreign_files(entry)
        if self.replaced and not force:
            raise SettingsError(
                f"{self.replaced[0]} exists and is not as an export left it; choose another "
                "--output, or replace it with --force."
            )
        self._datasets[path.stem] = entry

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A file to write the data to. It is removed unless it is published."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with _temporary(self.path) as draft:
            yield draft

    def publish(self, draft: Path, card: str) -> None:
        texts = {self.card: card + _SEAL.format(sha256(draft), digest(card))}
        if self.index:
            texts[self.index] = json.dumps(self._datasets, indent=2, ensure_ascii=False) + "\n"
        with ExitStack() as stack:
            drafts = {target: stack.enter_context(_temporary(target)) for target in texts}
            for target, text in texts.items():
                drafts[target].write_text(text, encoding="utf-8")
            for target, written in {self.path: draft, **drafts}.items():
                if target.exists():
                    written.chmod(target.stat().st_mode)
                written.replace(target)

    def _foreign_files(self, entry: Row | None) -> list[str]:
        sealed = _seal_of(self.card)
        # An export that was killed between its files left the card as a draft.
        hashes = {seal[2] for seal in (sealed, _seal_of(_draft_of(self.card))) if seal}
        foreign = []
        if self.path.exists() and not (hashes and sha256(self.path) in hashes):
            foreign.append(str(self.path))
        if self.card.exists() and not (sealed and sealed[3] == digest(sealed[1])):
            foreign.append(str(self.card))
        ours = [llama_factory_entry(self.path.name, images=images) for images in (False, True)]
        if self._datasets.get(self.path.stem, entry) not in (entry, *ours):
            foreign.append(f"The entry {self.path.stem!r} of {self.index}")
        return foreign


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_index(path: Path) -> Row:
    try:
        datasets = json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError, RecursionError:
        datasets = None
    if not isinstance(datasets, dict):
        raise SettingsError(f"{path} is not a JSON object; mend it, or choose another --output.")
    return datasets


def _seal_of(card: Path) -> re.Match[str] | None:
    if card.exists() and card.stat().st_size < _MAX_CARD_BYTES:
        return _SEALED.fullmatch(card.read_text(encoding="utf-8", errors="replace"))
    return None


def _draft_of(target: Path) -> Path:
    """Always the same, so that the next export clears up after one that was killed."""
    return target.with_name(f".footwork-{digest(target.name)}.part")


@contextmanager
def _temporary(target: Path) -> Iterator[Path]:
    path = _draft_of(target)
    with open(path, "ab", opener=_never_through_a_link) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SettingsError(
                f"Another export is writing {target}; wait for it, or choose another --output."
            ) from None
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)


def _never_through_a_link(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW, 0o666)
