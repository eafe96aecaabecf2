"""Trajectories as one row for each step, of which only the last turn is to be learnt."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from footwork.core.records import Trajectory
from footwork.formats.chat import Briefing, Row, sharegpt_row
from footwork.models.images import data_url, read_image
from footwork.models.messages import Message, image_of, text_of
from footwork.store.blobs import Blobs


@dataclass(frozen=True)
class Screenshots:
    """A workspace's images, and the folder beside an export that they are copied to."""

    blobs: Blobs
    folder: Path

    def copied(self, name: str) -> str:
        """The path of an image's copy, from the export's folder."""
        copy = Blobs(self.folder).put(read_image(self.blobs, name), PurePosixPath(name).suffix)
        return f"{self.folder.name}/{copy}"

    def inline(self, name: str) -> str:
        return data_url(name, read_image(self.blobs, name))


@dataclass(frozen=True)
class StepRows:
    """With `screenshots` every row has the same columns, even that of a step with no image."""

    briefing: Briefing
    window: int | None
    screenshots: Screenshots | None

    def rows(self, trajectory: Trajectory, format: str) -> Iterator[Row]:
        row = {"trl": self._trl, "openai": self._openai, "llama-factory": self._llama_factory}
        for count, step in enumerate(trajectory.steps, start=1):
            if step.supervised:
                so_far = trajectory.model_copy(update={"steps": trajectory.steps[:count]})
                yield row[format](self.briefing.messages(so_far, self.window))

    def _trl(self, messages: list[Message]) -> Row:
        *prompt, turn = map(_in_parts, messages) if self.screenshots else messages
        return {"prompt": prompt, "completion": [turn], **self._images(messages)}

    def _llama_factory(self, messages: list[Message]) -> Row:
        return sharegpt_row(messages) | self._images(messages)

    def _openai(self, messages: list[Message]) -> Row:
        sent: list[Row] = [{"role": m["role"], "content": text_of(m)} for m in messages]
        for turn in sent[2:-1:2]:
            turn["weight"] = 0
        if self.screenshots and (image := image_of(messages[-2])):
            sent[-2]["content"] = [
                {"type": "text", "text": sent[-2]["content"]},
                {"type": "image_url", "image_url": {"url": self.screenshots.inline(image)}},
            ]
        return {"messages": sent}

    def _images(self, messages: list[Message]) -> Row:
        if self.screenshots is None:
            return {}
        return {"images": [self.screenshots.copied(n) for n in map(image_of, messages) if n]}


def _in_parts(message: Message) -> Row:
    """A column holds one type, so with images every message's content is a list."""
    parts = [{"type": "text", "text": text_of(message)}]
    return {**message, "content": parts + [{"type": "image"}] * bool(image_of(message))}
