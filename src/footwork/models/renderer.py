"""Messages to tokens and loss masks. Training and generation both get their tokens here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

from footwork.core.errors import ContextOverflowError, ModelError
from footwork.core.prompts import Prompts
from footwork.core.protocols import History
from footwork.core.records import Tool, Trajectory
from footwork.core.settings.training import AgentSettings
from footwork.models.chat_format import ChatFormat
from footwork.models.loading import load_config, load_tokenizer, max_positions
from footwork.models.messages import Message, image_of, text_of, to_messages
from footwork.models.vision import Vision, load_vision
from footwork.store.blobs import Blobs

_FORMAT_TAG = re.compile(r"</?(?:think|tool_call|tool_response|answer)>")


@dataclass
class TokenSequence:
    """Tokens to train on. `supervised` holds the positions of those that the assistant wrote."""

    ids: list[int] = field(default_factory=list)
    supervised: list[int] = field(default_factory=list)
    image: str | None = None  # The blob whose tokens are among `ids`.
    logprobs: list[float] = field(default_factory=list)  # Of the supervised, if they were sampled.


class Renderer:
    """Builds prompts and training sequences from the same pieces, so they cannot disagree.

    A piece is an assistant's turn, or all that lies between two of them.
    """

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        settings: AgentSettings,
        prompts: Prompts,
        *,
        examples: Sequence[Trajectory] = (),
        positions: int | None = None,
        vision: Vision | None = None,
    ) -> None:
        """`positions` is the longest sequence that the model can take. Without `vision`, images
        are left out."""
        self.vision = vision
        self.tokenizer = tokenizer
        self._settings = settings
        self._prompts = prompts
        self._examples = examples
        self._format = ChatFormat.of(tokenizer, images=vision is not None)
        self._reserved = _reserved_pattern(tokenizer)
        self._encode = lru_cache(maxsize=1024)(self._tokenize)
        self._closing = self._closing_ids()
        self.stop_ids: set[int] = {self._closing[-1], tokenizer.eos_token_id} - {None}
        self._context = settings.context_tokens
        if examples:  # They take no room from the episode.
            self._context += sum(
                len(self._encode(text))
                for example in examples
                for step in example.steps
                for text in (step.observation.text, step.turn.text)
            )
        self._context = min(self._context, positions or self._context)

    @classmethod
    def load(
        cls,
        model: str | Path,
        settings: AgentSettings,
        prompts: Prompts,
        *,
        examples: Sequence[Trajectory] = (),
        blobs: Blobs | None = None,
    ) -> Renderer:
        """The renderer of a model. `blobs` holds the images that observations name."""
        return cls(
            load_tokenizer(model),
            settings,
            prompts,
            examples=examples,
            positions=max_positions(load_config(model)),
            vision=load_vision(model, settings.image_tokens, blobs),
        )

    @property
    def chat_template(self) -> str:
        """The template with which other software gives the prompts that this renderer gives."""
        return self._format.template_for(self.tokenizer)

    def prompt(self, history: History) -> list[int]:
        """The tokens that the next turn follows. There must be room for a whole turn."""
        system, first, *rest = to_messages(
            history, self._prompts, window=self._settings.window, examples=self._examples
        )
        form = self._format
        opening = form.opening + self._text(system) + form.after_system
        ids = list(self._encode(opening + self._shown(first) + form.to_assistant))
        for turn, reply in zip(rest[::2], rest[1::2], strict=True):
            ids += self._turn_ids(turn)
            ids += self._encode(form.to_user + self._shown(reply) + form.to_assistant)
        if len(ids) + self._settings.max_turn_tokens > self._context:
            raise ContextOverflowError(
                f"A prompt of {len(ids)} tokens leaves no room for a turn in {self._context}; "
                "raise agent.context_tokens or set agent.window."
            )
        return ids

    def sequences(self, trajectory: Trajectory, tools: Sequence[Tool]) -> list[TokenSequence]:
        """Each supervised turn after its prompt, merged while a prompt extends the last."""
        sequences: list[TokenSequence] = []
        for number, step in enumerate(trajectory.steps):
            if not step.supervised:
                continue
            earlier = trajectory.steps[:number]
            prompt = self.prompt(
                History(trajectory.skill, trajectory.instruction, tools, earlier, step.observation)
            )
            turn = self._turn_ids(Message(role="assistant", content=step.turn.text))
            self.add_turn(sequences, prompt, (*turn, *self._closing), step.observation.image)
        return sequences

    def add_turn(
        self,
        sequences: list[TokenSequence],
        prompt: list[int],
        turn: Sequence[int],
        image: str | None,
    ) -> None:
        """Extend the last sequence if the prompt starts with it, or else begin another."""
        if not sequences or prompt[: len(sequences[-1].ids)] != sequences[-1].ids:
            sequences.append(TokenSequence())
        current = sequences[-1]
        current.ids = [*prompt, *turn]
        current.image = image if self.vision else None
        current.supervised += range(len(prompt), len(current.ids))

    def decode(self, ids: Sequence[int]) -> str:
        return str(self.tokenizer.decode(list(ids), clean_up_tokenization_spaces=False))

    def turn_text(self, ids: Sequence[int]) -> str:
        """The turn that sampled tokens spell."""
        return self.decode(ids).removeprefix(self._format.before_turn)

    def _shown(self, message: Message) -> str:
        """A user's text, then the tokens of its image."""
        image, slot = image_of(message), self._format.image
        if not (image and slot and self.vision):
            return self._text(message)
        return self._text(message) + slot.replace(self.vision.token, self.vision.text(image))

    def _text(self, message: Message) -> str:
        """A message's text, in which nothing reads as one of the tokenizer's reserved tokens."""
        content = text_of(message).strip().encode(errors="replace").decode()
        return self._reserved.sub(lambda start: _entity(start[0]), content)

    def _turn_ids(self, turn: Message) -> tuple[int, ...]:
        """Tokenized in place: some tokenizers treat the start of a text differently."""
        text = self._format.before_turn + self._text(turn)
        lead = self._encode(self._format.to_assistant)
        ids = self._encode(self._format.to_assistant + text)
        return ids[len(lead) :] if ids[: len(lead)] == lead else self._encode(text)

    def _closing_ids(self) -> tuple[int, ...]:
        """What follows a turn, up to and including the token that ends it."""
        ids, added = self._encode(self._format.to_user), self.tokenizer.added_tokens_decoder
        for count, token in enumerate(ids, start=1):
            if token in added and added[token].content.strip():
                return ids[:count]
        raise ModelError(
            f"{self.tokenizer.name_or_path} has no token that ends a turn; name another model."
        )

    def _tokenize(self, text: str) -> tuple[int, ...]:
        return tuple(self.tokenizer.encode(text, add_special_tokens=False))


def _reserved_pattern(tokenizer: PreTrainedTokenizerBase) -> re.Pattern[str]:
    """Matches the first character of each added token, but for words, spaces and the turn
    format's own tags. Those tags are already inert in all text from outside."""
    tokens = [
        token.content
        for token in tokenizer.added_tokens_decoder.values()
        if (token.special or re.search(r"[^\w\s▁]", token.content))
        and not _FORMAT_TAG.fullmatch(token.content)
    ]
    if not tokens:
        return re.compile("(?!)")
    starts = re.escape("".join({token[0] for token in tokens}))
    return re.compile(f"(?=[{starts}])(?={'|'.join(map(re.escape, tokens))}).", re.DOTALL)


def _entity(character: str) -> str:
    return "&lt;" if character == "<" else f"&#{ord(character)};"
