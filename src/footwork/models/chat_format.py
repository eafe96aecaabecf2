"""What a model's chat template puts around messages, found by rendering a sample conversation.

Templates rewrite the turns that they are given: some drop earlier thoughts, some insert empty
ones. Taking only the text between messages keeps the model's format and leaves turns verbatim.
"""

import json
import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import jinja2

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

from footwork.core.errors import ModelError

_ROLES = ("system", "user", "assistant", "user", "assistant", "user")
_MARKS = tuple(f"FOOTWORK{number}MARK" for number in range(len(_ROLES)))
_EMPTY_THOUGHT = re.compile(r"(?:<think>\s*)?</think>\s*")


@dataclass(frozen=True)
class ChatFormat:
    """A prompt is `opening` system `after_system` user `to_assistant`, and then for each turn:
    `before_turn` assistant `to_user` user `to_assistant`. `image` follows a user's text."""

    opening: str
    after_system: str
    to_assistant: str
    to_user: str
    before_turn: str = ""  # A space that the model writes itself, as part of its first token.
    image: str | None = None

    @classmethod
    def of(cls, tokenizer: PreTrainedTokenizerBase, *, images: bool = False) -> ChatFormat:
        text = _render(tokenizer, _messages(_MARKS, images))
        if _MARKS[0] not in text:  # With no system role, its text opens the first user message.
            text = _render(tokenizer, _messages(("\n\n".join(_MARKS[:2]), *_MARKS[2:]), images))
        if tuple(re.findall("|".join(_MARKS), text)) != _MARKS:
            raise ModelError(
                f"The chat template of {tokenizer.name_or_path} cannot show a conversation of "
                "several turns; name another model."
            )
        between = re.split("|".join(_MARKS), text)
        form = cls(between[0], between[1], _EMPTY_THOUGHT.sub("", between[2]), between[3])
        if not images:
            return form
        cue = form.to_assistant.rstrip(" ")
        image = between[-1].rpartition(cue)[0]
        if not image:
            raise ModelError(
                f"The chat template of {tokenizer.name_or_path} cannot show an image after a "
                "message's text; name another model."
            )
        lead = form.to_assistant.removeprefix(cue)
        return replace(form, to_assistant=cue, before_turn=lead, image=image)

    def template_for(self, tokenizer: PreTrainedTokenizerBase) -> str:
        """A chat template that writes this format: the tokenizer's own, if it does."""
        own, plain = tokenizer.get_chat_template(), self._plain_template()
        turn, seen = (
            "<think>a</think>\n<tool_call>{}</tool_call>",
            "<tool_response>b</tool_response>",
        )
        sample = _messages(("c", "d", turn, seen, turn, seen), self.image is not None)
        agrees = _render(tokenizer, sample) == _render(tokenizer, sample, plain)
        return own if agrees and "strftime_now" not in own else plain  # A date would change.

    def _plain_template(self) -> str:
        def written(text: str) -> str:
            return f"{{{{ {json.dumps(text, ensure_ascii=False)} }}}}"

        content = "{{ message.content }}"
        if self.image is not None:
            content = (
                f"{{% if message.role == 'assistant' %}}{written(self.before_turn)}{{% endif %}}"
                f"{{% if message.content is string %}}{content}{{% else %}}"
                "{% for part in message.content %}{% if part.type == 'text' %}{{ part.text }}"
                f"{{% else %}}{written(self.image)}{{% endif %}}{{% endfor %}}{{% endif %}}"
            )
        return (
            f"{written(self.opening)}{{% for message in messages %}}{content}"
            f"{{% if message.role == 'system' %}}{written(self.after_system)}"
            f"{{% elif message.role == 'assistant' %}}{written(self.to_user)}"
            f"{{% else %}}{written(self.to_assistant)}{{% endif %}}{{% endfor %}}"
        )


def _messages(texts: tuple[str, ...], images: bool) -> list[dict[str, Any]]:
    """A conversation that ends with the user. With `images` it is in parts, the last an image."""
    messages: list[dict[str, Any]] = [
        {"role": role, "content": [{"type": "text", "text": text}] if images else text}
        for role, text in zip(_ROLES[-len(texts) :], texts, strict=True)
    ]
    if images:
        messages[-1]["content"].append({"type": "image"})
    return messages


def _render(
    tokenizer: PreTrainedTokenizerBase, messages: list[dict[str, Any]], template: str | None = None
) -> str:
    """The prompt, or nothing if the template refuses these messages."""
    try:
        return str(
            tokenizer.apply_chat_template(
                messages, chat_template=template, tokenize=False, add_generation_prompt=True
            )
        )
    except jinja2.TemplateError, TypeError:  # The second is for parts, where it takes text.
        return ""
