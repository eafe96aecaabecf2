"""Keeping passwords and cookies out of what is shown and stored."""

import html
import json
import re
from typing import cast
from urllib.parse import quote, quote_plus

from footwork.core.records import Step, Trajectory
from footwork.core.turns import answer_turn, call_turn

MASK = "********"
_SHORTEST = 6  # A shorter one is also an ordinary word, and masking it would give it away.


def written_forms(secret: str) -> set[str]:
    """As a page, an address, a form or JSON may spell it. There are none for a short one."""
    if len(secret) < _SHORTEST:
        return set()
    raw, escaped = secret.encode(errors="replace"), html.escape(secret)
    return {
        secret,
        *(quote(raw), quote(raw, safe=""), quote_plus(raw)),
        quote_plus(raw, safe="*").replace("~", "%7E"),
        *(json.dumps(secret, ensure_ascii=only_ascii)[1:-1] for only_ascii in (False, True)),
        html.escape(secret, quote=False),
        *(escaped.replace("&#x27;", mark) for mark in ("&#x27;", "&#39;", "&#039;")),
    }


class Secrets:
    """Masks known secrets in a text, as they are written in a page, an address or JSON."""

    def __init__(self, *secrets: str) -> None:
        self._forms: set[str] = set()
        self._pattern: re.Pattern[str] | None = None
        self.add(*secrets)

    def add(self, *secrets: str) -> None:
        for secret in secrets:
            if not (forms := written_forms(secret)) <= self._forms:
                self._forms |= forms
                longest_first = sorted(self._forms, key=len, reverse=True)
                self._pattern = re.compile("|".join(map(re.escape, longest_first)))

    def copy(self) -> Secrets:
        other = Secrets()
        other._forms, other._pattern = set(self._forms), self._pattern
        return other

    def mask(self, text: str) -> str:
        return self._pattern.sub(MASK, text) if self._pattern else text

    def mask_all[T](self, value: T) -> T:
        """The same, for every text in what JSON can hold."""
        if not self._pattern or not self._pattern.search(json.dumps(value, ensure_ascii=False)):
            return value
        if isinstance(value, dict):
            return cast(T, {key: self.mask_all(item) for key, item in value.items()})
        if isinstance(value, list):
            return cast(T, [self.mask_all(item) for item in value])
        return cast(T, self.mask(value)) if isinstance(value, str) else value


def without_passwords(trajectory: Trajectory) -> Trajectory:
    """The trajectory without what it typed into password fields, wherever that appears."""
    typed = [password for step in trajectory.steps if (password := _password_of(step))]
    if not typed:
        return trajectory
    mask = Secrets(*typed).mask
    outcome = trajectory.outcome
    return trajectory.model_copy(
        update={
            "instruction": mask(trajectory.instruction),
            "steps": tuple(_masked(step, Secrets(*typed)) for step in trajectory.steps),
            "outcome": outcome.model_copy(
                update={"answer": outcome.answer and mask(outcome.answer)}
            ),
        }
    )


def _password_of(step: Step) -> str:
    call = step.turn.call
    return (
        str(call.arguments.get("text", "")) if call and step.target and step.target.secret else ""
    )


def _masked(step: Step, secrets: Secrets) -> Step:
    turn, mask = step.turn, secrets.mask
    if turn.call and (_password_of(step) or mask(turn.text) != turn.text):
        arguments = secrets.mask_all(turn.call.arguments)
        if _password_of(step):
            arguments = arguments | {"text": MASK}
        turn = call_turn(mask(turn.thought), turn.call.name, **arguments)
    elif mask(turn.text) != turn.text:
        unparsed = turn.model_copy(update={"text": mask(turn.text), "thought": mask(turn.thought)})
        turn = answer_turn(mask(turn.thought), mask(turn.answer)) if turn.answer else unparsed
    seen = step.observation.model_copy(update={"text": mask(step.observation.text), "elements": ()})
    sampled = {} if turn == step.turn else {"token_ids": (), "logprobs": ()}  # They spell it out.
    return step.model_copy(update={"turn": turn, "observation": seen, **sampled})
