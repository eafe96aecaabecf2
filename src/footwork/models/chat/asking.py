"""Putting a prompt file to a model, with all that is filled into it kept as data."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from footwork.core.errors import OutageError
from footwork.core.prompts import Prompts
from footwork.core.turns import inert
from footwork.models.chat.errors import BadReplyError
from footwork.models.chat.protocol import ChatModel
from footwork.models.messages import ImagePart, Message, TextPart

_FENCE = re.compile(r"<(?=\s{0,8}/?\s{0,8}data\b)", re.IGNORECASE)
_TRIES = 3


class NoVerdictError(OutageError):
    """The model is up, but keeps giving unusable replies to one prompt."""


@dataclass(frozen=True)
class Asker:
    """Templates put outside text between `<data>` tags, which that text cannot close."""

    model: ChatModel
    prompts: Prompts
    stage: str

    async def ask[Schema: BaseModel](
        self,
        prompt: str,
        schema: type[Schema],
        images: Sequence[str] = (),
        /,
        *,
        attempt: int = 0,
        **variables: object,
    ) -> Schema:
        """`images` are blobs, which follow the text."""
        text = self.prompts.render(prompt, **{k: _as_data(v) for k, v in variables.items()})
        parts: list[TextPart | ImagePart] = [TextPart(type="text", text=text)]
        parts += [ImagePart(type="image", image=image) for image in images]
        messages = [Message(role="user", content=parts if images else text)]
        return await self.model.structured(messages, schema, stage=self.stage, attempt=attempt)

    async def insist[Schema: BaseModel](
        self, prompt: str, schema: type[Schema], images: Sequence[str] = (), /, **variables: object
    ) -> Schema:
        """For verdicts: an unusable reply is asked for again, and is then an outage."""
        for attempt in range(_TRIES):
            try:
                return await self.ask(prompt, schema, images, attempt=attempt, **variables)
            except BadReplyError as error:
                complaint = str(error)
        raise NoVerdictError(complaint)


def _as_data(value: object) -> object:
    if isinstance(value, str):
        return _FENCE.sub("&lt;", inert(value))
    if isinstance(value, BaseModel):
        value = dict(value)
    if isinstance(value, Mapping):
        return {key: _as_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_data(item) for item in value]
    return value
