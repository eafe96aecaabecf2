"""Applying a task's check to what an episode came to."""

from footwork.checks.answers import same_answer
from footwork.checks.sites import WRONG_PAGE, WRONG_STATE, is_at, site_fault
from footwork.checks.webarena import arena_verdict
from footwork.core.parts import find_part
from footwork.core.records import (
    AnswerCheck,
    ArenaCheck,
    Check,
    Outcome,
    SiteCheck,
    Verdict,
    VerifiedCheck,
)


def check_outcome(check: Check, outcome: Outcome) -> Verdict:
    """Pass an accepted answer, or giving up where the check accepts none."""
    if isinstance(check, ArenaCheck):
        return arena_verdict(check, outcome)
    if isinstance(check, VerifiedCheck):
        return Verdict(passed=False, reason="its own package has yet to score it")
    if isinstance(check, SiteCheck):
        if fault := site_fault(check, outcome):
            astray = check.path is not None and not is_at(outcome.url or "", check.path)
            return Verdict(passed=False, reason=fault, cause=WRONG_PAGE if astray else WRONG_STATE)
        if not check.accepted:
            return Verdict(passed=True, reason="the site is as it should be")
    if outcome.gave_up:
        if check.accepted:
            return Verdict(passed=False, reason="gave up, but there is an answer")
        return Verdict(passed=True, reason="gave up, and there is no answer")
    if not outcome.answer or outcome.answer.isspace():
        return Verdict(passed=False, reason="gave no answer")
    if not check.accepted:
        reason = "answered, but there is no answer"
        return Verdict(passed=False, reason=reason, cause="answered the unanswerable")
    if isinstance(check, AnswerCheck) and check.by:
        passed = bool(find_part("check", check.by)(outcome.answer, check.accepted))
        return Verdict(passed=passed, reason=f"by the check {check.by}")
    for accepted in check.accepted:
        if same_answer(outcome.answer, accepted):
            return Verdict(passed=True, reason=f"matches {accepted!r}")
    return Verdict(passed=False, reason=f"expected {check.accepted[0]!r}")
