import re

import pytest
from scripted_endpoint import ScriptedEndpoint
from small_sites import ORCHARD, crawled
from tiny_student import make_tiny_student

import footwork
from footwork.core.turns import answer_turn, call_turn

SETTINGS = """
[tasks]
train = 4
dev = 1
test = 2
[agent]
max_turn_tokens = 64
[train]
epochs = 1
method = "lora"
"""


def reader(request):
    """Opens the frost settings, and reads out the default of the one that it was asked about."""
    name = request.messages[1]["content"]
    if len(request.messages) == 2:
        return call_turn("Look.", "visit", url="manual/settings-frost.html", goal=name).text
    found = re.search(rf"{name} .*?default is (.+?)\.$", request.text, re.MULTILINE)
    return answer_turn("So.", found[1] if found else "not found").text


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    crawled(folder, ORCHARD / "site", SETTINGS)
    footwork.tasks(folder)
    footwork.collect(folder)
    footwork.train_sft(folder, student=str(make_tiny_student(tmp_path_factory.mktemp("base"))))
    return folder


@pytest.fixture
def elsewhere():
    with ScriptedEndpoint(reader, delay=0.1) as endpoint:
        yield endpoint
