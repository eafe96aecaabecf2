import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from footwork.checks.verdicts import check_outcome
from footwork.checks.verified import typed_answer
from footwork.checks.webarena import is_for_a_judge
from footwork.core.records import ArenaCheck, Outcome, PageTest


def verdicts(check, **outcome):
    """The official one, and the strict one."""
    verdict = check_outcome(check, Outcome(**outcome))
    return verdict.passed, verdict.strict


@pytest.mark.parametrize(
    ("check", "answer", "expected"),
    [
        ({"exact": "Oak Band"}, " \"'oak band'\" ", (True, True)),
        ({"exact": "1000"}, "1,000", (False, True)),
        ({"exact": "Oak"}, "It is Oak", (False, False)),
        ({"includes": ("12",)}, "120", (True, False)),
        ({"includes": ("oak", "ash")}, "Ash and oak.", (True, True)),
        ({"includes": ("oak", "ash")}, "oak", (False, False)),
        ({"includes": ("0",)}, "10 of them", (False, False)),
        ({"includes": ("0",)}, "The count is 0.", (True, True)),
        ({"includes": ("0", "oak")}, "10 oak", (True, False)),
        ({"includes": ("65 |OR| 3",)}, "65", (False, True)),
        ({"exact": "oak", "includes": ("ash",)}, "oak", (False, False)),
    ],
)
def test_answers(check, answer, expected):
    assert verdicts(ArenaCheck(**check), answer=answer) == expected


@pytest.mark.parametrize(
    ("reference", "final", "expected"),
    [
        ("http://a/issues/1/", "https://a/issues/1?x=2#top", (True, True)),
        ("http://a/issues/1", "http://a/issues/12", (True, False)),
        ("http://a/issues/1", "http://a/issues/1/edit", (True, True)),
        ("http://a/s?q=red%20oak", "http://a/s?q=red+oak&page=2", (True, True)),
        ("http://a/s?q=oak", "http://a/s?q=ash", (False, False)),
        ("http://a/s?q=oak |OR| http://a/t?q=ash", "http://a/s?q=ash", (True, False)),
        ("http://a/s?q=oak |OR| http://a/t?r=ash", "http://a/s?q=oak", (False, True)),
    ],
)
def test_addresses(reference, final, expected):
    assert verdicts(ArenaCheck(url=reference), url=final) == expected


def test_pages_are_checked_even_if_the_agent_never_stopped():
    tests = PageTest(url="last", exact="Saved"), PageTest(url="last", includes=("oak |OR| ash",))
    check = ArenaCheck(pages=tests)
    assert verdicts(check, state={"located": [" saved ", "an ASH"]}) == (True, True)
    assert verdicts(check, state={"located": ["saved", "washing"]}) == (True, False)
    assert verdicts(check, state={"located": ["", "ash"]}) == (False, False)
    assert verdicts(check) == (False, False)


def test_giving_up_without_looking_earns_no_strict_credit():
    check = ArenaCheck(infeasible="It is sold out.")
    assert verdicts(check, gave_up=True, state={"actions": 0}) == (True, False)
    assert verdicts(check, answer="N/A", state={"actions": 2}) == (True, True)
    assert is_for_a_judge(check, Outcome(answer="None are left"))
    assert not is_for_a_judge(check, Outcome(gave_up=True))


@seed(0)
@settings(max_examples=60, deadline=None)
@given(st.lists(st.text("abc 012.,", min_size=2).map(str.strip).filter(str.isalnum), min_size=1))
def test_a_reference_passes_and_no_answer_fails(phrases):
    check = ArenaCheck(includes=tuple(phrases))
    assert verdicts(check, answer=", ".join(phrases)) == (True, True)
    assert verdicts(check) == (False, False)


@pytest.mark.parametrize(
    ("outcome", "wrote", "expected"),
    [
        (Outcome(answer="done"), True, ("MUTATE", "SUCCESS", None)),
        (Outcome(answer="done"), False, ("NAVIGATE", "SUCCESS", None)),
        (Outcome(answer="3.10"), True, ("RETRIEVE", "SUCCESS", ["3.10"])),
        (Outcome(answer='["a", 2]'), False, ("RETRIEVE", "SUCCESS", ["a", 2])),
        (Outcome(gave_up=True), False, ("RETRIEVE", "NOT_FOUND_ERROR", None)),
        (Outcome(), False, ("NAVIGATE", "UNKNOWN_ERROR", None)),
        (Outcome(answer='{"task_type": "x", "status": "y"}'), False, ("x", "y")),
    ],
)
def test_a_plain_answer_becomes_a_typed_one(outcome, wrote, expected):
    assert tuple(typed_answer(outcome, wrote=wrote).values()) == expected
