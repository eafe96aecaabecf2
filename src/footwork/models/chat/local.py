"""A Hugging Face model in this process as a teacher."""

import json
import random
from functools import cached_property

from footwork.core.errors import ModelError
from footwork.core.records import digest
from footwork.core.settings.teacher import Price
from footwork.models.chat.cache import Call, Request
from footwork.models.chat.errors import PromptTooLongError
from footwork.models.chat.ledger import Completion, Ledger
from footwork.models.chat.parsing import read_reply
from footwork.models.chat.protocol import Fault
from footwork.models.chat_format import ChatFormat
from footwork.models.engine import Engine
from footwork.models.hub import weight_stamps
from footwork.models.loading import (
    check_student,
    load_config,
    load_student,
    load_tokenizer,
    max_positions,
    sees_images,
)
from footwork.models.messages import text_of

_FREE = Price(input=0, output=0)


class LocalBackend:
    """The weights are loaded by the first call that is not cached."""

    def __init__(self, name: str, ledger: Ledger) -> None:
        check_student(name)
        self.name = name
        self.identity = digest(weight_stamps(name))
        self._ledger = ledger
        self._tokenizer = load_tokenizer(name)
        self._format = ChatFormat.of(self._tokenizer, images=sees_images(name))
        self._positions = max_positions(load_config(name))
        self._stop_ids = {self._tokenizer.eos_token_id}

    @cached_property
    def _engine(self) -> Engine:
        model = load_student(self.name)
        endings = model.generation_config.eos_token_id
        self._stop_ids.update(endings if isinstance(endings, list) else [endings])
        # With a fixed seed, a resumed run would draw the last run's samples as its new attempts.
        return Engine(model, seed=random.getrandbits(64))

    async def complete(self, call: Call) -> Completion:
        request = call.request
        prompt, room = self._prompt(request), request.max_tokens
        if self._positions:
            room = min(room, self._positions - len(prompt))
        if room <= 0:
            self._ledger.count(call.stage, self.name, "overflow", call.key)
            raise PromptTooLongError(self.name)
        sampled = await self._engine.generate(
            prompt,
            max_tokens=room,
            stop=lambda ids: ids[-1] in self._stop_ids,
            temperature=request.temperature,
        )
        ended = sampled.ids[-1] in self._stop_ids
        ids = sampled.ids[:-1] if ended else sampled.ids
        reply = read_reply(str(self._tokenizer.decode(ids, clean_up_tokenization_spaces=False)))
        fault: Fault | None = "cut_off" if not ended else None if reply.text else "malformed"
        tokens = len(prompt), len(sampled.ids)
        async with self._ledger.charge(call.stage, self.name, _FREE, tokens) as charge:
            return charge.settle(call.key, Completion(reply=reply, fault=fault), tokens)

    def _prompt(self, request: Request) -> list[int]:
        """Messages are tokenized apart from the template, so that they forge no special token."""
        if request.images:
            raise ModelError(f"{self.name} is given text only; serve it from an endpoint instead.")
        turns = [(message["role"], text_of(message)) for message in request.messages]
        system = [text for role, text in turns if role == "system"]
        if request.tools:
            described = json.dumps([tool.model_dump() for tool in request.tools])
            system.append(
                f"Tools: {described}\nTo call one, write "
                '<tool_call>{"name": ..., "arguments": {...}}</tool_call>.'
            )
        form, encode = self._format, self._encode
        ids = encode(form.opening) + encode("\n\n".join(system), plain=True)
        ids += encode(form.after_system)
        for role, text in turns:
            if role != "system":
                ids += encode(form.before_turn * (role == "assistant") + text, plain=True)
                ids += encode(form.to_assistant if role == "user" else form.to_user)
        return ids

    def _encode(self, text: str, *, plain: bool = False) -> list[int]:
        text = text.encode(errors="replace").decode()
        ids = self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=plain)
        return list(ids)
