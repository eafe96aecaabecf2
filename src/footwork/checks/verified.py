"""Scoring by WebArena-Verified's own package. It pins an older Pydantic, so it is a command."""

import json
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import batched, count, islice
from pathlib import Path
from typing import Any

from pydantic import JsonValue
from pydantic_core import from_json

from footwork.checks.sites import WRONG_STATE
from footwork.core.errors import SettingsError
from footwork.core.records import Outcome, Verdict, VerifiedCheck
from footwork.core.turns import DONE

ANSWER_FILE, TRACE_FILE = "agent_response.json", "network.har"
_RESULT_FILE = "eval_result.json"
_TASKS_IN_A_FILE = 812  # The package reads no file with another number.


def verifier_command(setting: str) -> list[str]:
    command = shlex.split(setting)
    if not (command and shutil.which(command[0])):
        raise SettingsError(
            f"The command {setting!r} is not installed; run `uv tool install --python 3.14 "
            "webarena-verified`, or set webarena.verifier."
        )
    return command


def typed_answer(outcome: Outcome, *, wrote: bool) -> dict[str, JsonValue]:
    """The agent's own JSON, or else what its plain answer amounts to. No reference is looked at."""
    given: JsonValue = outcome.answer
    with suppress(ValueError):
        given = from_json(outcome.answer or "", allow_inf_nan=False)
    if isinstance(given, dict) and "status" in given:
        return given
    retrieves = outcome.gave_up or (outcome.answer or DONE).casefold() != DONE
    kind = "RETRIEVE" if retrieves else "MUTATE" if wrote else "NAVIGATE"
    if outcome.answer is None:
        status = "NOT_FOUND_ERROR" if outcome.gave_up else "UNKNOWN_ERROR"
        return {"task_type": kind, "status": status, "retrieved_data": None}
    item = given if isinstance(given, dict) else outcome.answer
    data: JsonValue = given if isinstance(given, list) else [item]
    return {"task_type": kind, "status": "SUCCESS", "retrieved_data": data if retrieves else None}


def score_folder(
    command: Sequence[str], folder: Path, checks: Mapping[str, VerifiedCheck]
) -> dict[str, Verdict]:
    """Each task, by its number, has a folder in `folder` with its answer and its trace."""
    verdicts = {}
    for numbers in batched(checks, _TASKS_IN_A_FILE, strict=False):
        rows = [checks[number].row for number in numbers]
        unused = (n for n in count() if str(n) not in checks)
        rows += [rows[0] | {"task_id": n} for n in islice(unused, _TASKS_IN_A_FILE - len(rows))]
        (folder / "tasks.json").write_text(json.dumps(rows))
        sites = {name: url for n in numbers for name, url in checks[n].sites.items()}
        config = {
            "test_data_file": str((folder / "tasks.json").resolve()),
            "environments": {name: {"urls": [url]} for name, url in sites.items()},
        }
        (folder / "config.json").write_text(json.dumps(config))
        options = ["--output-dir", folder, "--config", folder / "config.json"]
        ran = subprocess.run(
            [*command, "eval-tasks", *map(str, options), "--task-ids", ",".join(numbers)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        (folder / "verifier.log").write_text(ran.stdout, encoding="utf-8")
        for number in numbers:
            if ran.returncode or not (folder / number / _RESULT_FILE).is_file():
                raise SettingsError(
                    f"{command[0]} did not score task {number}; see {folder / 'verifier.log'}."
                )
            verdicts[number] = _verdict(json.loads((folder / number / _RESULT_FILE).read_bytes()))
    return verdicts


def _verdict(result: dict[str, Any]) -> Verdict:
    """The package's own totals count an error as a failure."""
    if result["status"] == "success":
        return Verdict(passed=True, reason="every evaluator passes")
    failed = [each["evaluator_name"] for each in result["evaluators_results"] if each["score"] < 1]
    cause = "wrong answer" if "AgentResponseEvaluator" in failed else WRONG_STATE
    return Verdict(
        passed=False,
        reason=result.get("error_msg") or f"{', '.join(failed)}: {result['status']}",
        cause="evaluator error" if result["status"] == "error" else cause,
    )
