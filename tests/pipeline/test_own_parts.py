"""The example parts, named in settings as a user names theirs."""

import json
import runpy

import pytest
from scripted_endpoint import ScriptedEndpoint
from small_sites import ORCHARD

import footwork
from footwork.core.errors import FootworkError
from footwork.core.turns import answer_turn, call_turn

PARTS = ORCHARD.parent / "parts" / "parts.py"
SETTINGS = f'parts = "{PARTS}"\n[tools]\nreranker = ""\nsearch = "grep"\nextra = ["to_fahrenheit"]'


def test_the_example_runs(capsys):
    runpy.run_path(str(PARTS), run_name="__main__")
    found, written, shown, _ = capsys.readouterr().out.splitlines()
    assert found.endswith(".html") and "defaults" in written
    tried, passed = (int(word) for word in shown.split() if word.isdecimal())
    assert passed > 0.8 * tried > 0


def test_a_tool_is_called_and_a_check_decides(tmp_path):
    (tmp_path / "footwork.toml").write_text(SETTINGS)
    footwork.crawl(ORCHARD / "site", tmp_path)
    row = {"question": "How warm is that?", "answer": "50 °F", "checker": "within_a_tenth"}
    (file := tmp_path / "own.json").write_text(json.dumps([row]))
    turns = [call_turn("So.", "to_fahrenheit", celsius=c).text for c in ("warm", 11)]
    with ScriptedEndpoint([*turns, answer_turn("So.", "51.8").text]) as endpoint:
        result = footwork.eval(file, tmp_path, model="m", model_url=endpoint.url, controls=False)
    said = endpoint.requests[-1].text
    assert "Convert a temperature." in said and "argument celsius" in said and "51.8" in said
    assert result.success == 1
    file.write_text(json.dumps([row | {"checker": "typo"}]))
    with pytest.raises(FootworkError, match="No check is named 'typo'"):
        footwork.eval(file, tmp_path)
