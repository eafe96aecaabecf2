import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from footwork.evaluate.arena_policy import read_action


@pytest.mark.parametrize(
    ("action", "tool", "arguments"),
    [
        ("click [12]", "click", {"id": 12}),
        ("type [3] [a [b]] [0]", "type", {"id": 3, "text": "a [b]", "enter": False}),
        ("type [3] [0]", "type", {"id": 3, "text": "0", "enter": True}),
        ("scroll [down]", "scroll", {"direction": "down"}),
        ("press [Control+a]", "press", {"keys": "Control+a"}),
        ("tab_focus [1]", "tab", {"index": 1}),
        ("close_tab", "tab", {"action": "close"}),
    ],
)
def test_actions(action, tool, arguments):
    call = read_action(f"So the next is ```{action}```").call
    assert (call.name, call.arguments) == (tool, arguments)


def test_stopping():
    answers = [read_action(f"```{stop}```").answer for stop in ("stop [a]", "stop", "stop [N/A]")]
    assert answers == ["a", "done", "cannot be done"]
    assert not any(turn.call or turn.answer for turn in map(read_action, ("click [1]", "```x```")))


@seed(0)
@settings(max_examples=80, deadline=None)
@given(st.text().filter(lambda text: "`" not in text))
def test_any_text_is_typed_as_it_is(text):
    assert read_action(f"```type [1] [{text}] [1]```").call.arguments["text"] == text
