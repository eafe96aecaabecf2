"""The reader: it answers a question from passages, with no training."""

import math
import threading
from collections.abc import Sequence
from typing import NamedTuple

from footwork.models.loading import load_model, load_tokenizer

_INPUT_TOKENS = 512
_QUESTION_TOKENS = 128
_ANSWER_TOKENS = 16
_DECLINED = "unanswerable"
_INSTRUCTION = f'Answer from the text. If the question is {_DECLINED}, say "{_DECLINED}". Text:'


class Guess(NamedTuple):
    """What it says when it may not decline, and the chances that it would say so, or decline."""

    text: str
    chance: float
    doubt: float


class Reader:
    """An instruction-tuned sequence-to-sequence model, decoded greedily. Threads take turns."""

    def __init__(self, name: str) -> None:
        self._tokenizer = load_tokenizer(name)
        self._model = load_model(name, "Seq2SeqLM")
        self._turn = threading.Lock()

    def guess(self, question: str, passages: Sequence[str]) -> Guess:
        """The passages come best first, since the last may be cut."""
        import torch

        with self._turn:
            instruction, declining = self._encode(_INSTRUCTION), self._encode(_DECLINED)[0]
            ask = self._encode(f"Question: {question}")[:_QUESTION_TOKENS]
            room = _INPUT_TOKENS - len(instruction) - len(ask) - 1
            text = self._encode("\n\n".join(passages))[:room]
            ids = [*instruction, *text, *ask, self._tokenizer.eos_token_id]
            output = self._model.generate(
                torch.tensor([ids], device=self._model.device),
                max_new_tokens=_ANSWER_TOKENS,
                do_sample=False,
                begin_suppress_tokens=[declining],
                output_logits=True,
                return_dict_in_generate=True,
            )
            said, logs = output.sequences[0, 1:], torch.cat(output.logits).float().log_softmax(-1)
            return Guess(
                str(self._tokenizer.decode(said, skip_special_tokens=True)).strip(),
                math.exp(logs.gather(1, said[:, None]).sum()),
                math.exp(logs[0, declining]),
            )

    def _encode(self, text: str) -> list[int]:
        ids: list[int] = self._tokenizer.encode(
            text[: 12 * _INPUT_TOKENS], add_special_tokens=False, split_special_tokens=True
        )
        return ids
