"""Which tokens of a trajectory a student is trained on."""

from functools import lru_cache
from itertools import groupby
from sys import maxsize
from typing import NamedTuple

from footwork.core.records import Trajectory
from footwork.models.loading import CPU_STUDENT, load_tokenizer
from footwork.models.renderer import Renderer
from footwork.pipeline.state import read_state
from footwork.pipeline.student import Student, find_student, untrained
from footwork.store.workspace import Workspace

_tokenizer = lru_cache(maxsize=1)(load_tokenizer)


class Stretch(NamedTuple):
    text: str
    tokens: int
    is_trained: bool


def student_for(workspace: Workspace) -> Student:
    if read_state(workspace).student:
        return find_student(workspace)
    return untrained(workspace, workspace.settings.train.student or CPU_STUDENT)


def load_ahead(model: str) -> None:
    """It takes seconds, the first time."""
    _tokenizer(model)


def stretches(student: Student, trajectory: Trajectory) -> list[list[Stretch]]:
    """For each training sequence. A screenshot's tokens are left out."""
    agent = student.manifest.agent.model_copy(update={"context_tokens": maxsize})
    renderer, sequences = Renderer(_tokenizer(student.model), agent, student.prompts), []
    for sequence in renderer.sequences(trajectory, student.tools):
        trained = set(sequence.supervised)
        runs = groupby(enumerate(sequence.ids), key=lambda token: token[0] in trained)
        parts = (([id for _, id in run], is_trained) for is_trained, run in runs)
        sequences.append([Stretch(renderer.decode(ids), len(ids), flag) for ids, flag in parts])
    return sequences
