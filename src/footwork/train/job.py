"""What every kind of training does around its objective: load, resume, fit and save."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

import torch
from transformers import GenerationConfig

from footwork.core.errors import ContextOverflowError
from footwork.core.progress import announce
from footwork.core.prompts import Prompts
from footwork.core.records import Tool, Trajectory, digest
from footwork.core.settings.training import AgentSettings, TrainSettings
from footwork.models.hub import weight_stamps
from footwork.models.loading import check_student
from footwork.models.memory import heap_kept, memory_remedy
from footwork.models.renderer import Renderer, TokenSequence
from footwork.store.blobs import Blobs
from footwork.train.learner import OUT_OF_MEMORY, Learner
from footwork.train.logprobs import Scorer
from footwork.train.loop import DECAYING, Objective, Run, Schedule, Trainer, stopwatch
from footwork.train.saving import Checkpoint, check_output, save_model
from footwork.train.summary import TrainSummary, curves_of
from footwork.train.team import join_team
from footwork.train.trainable import Trainable

Episode = list[TokenSequence]


@dataclass(frozen=True, kw_only=True)
class Job:
    """Train `student` and save it at `output`, with `extra_files` (name to text) in it.

    The same job resumes an interrupted run. `seconds` covers all its sittings together.
    A vision student finds the images that observations name in `blobs`.
    """

    student: str
    output: Path
    settings: TrainSettings
    agent: AgentSettings
    prompts: Prompts
    seed: int
    seconds: float | None = None
    extra_files: Mapping[str, str] = field(default_factory=dict)
    blobs: Blobs | None = None


class Training:
    """A job under way."""

    learner: Learner

    def __init__(self, job: Job) -> None:
        self._job = job
        self._clock = stopwatch()
        self.team = join_team()
        check_output(job.output)
        check_student(job.student)
        self.renderer = Renderer.load(job.student, job.agent, job.prompts, blobs=job.blobs)

    def render(self, trajectory: Trajectory, tools: Sequence[Tool]) -> Episode:
        """Empty if it does not fit the context."""
        with suppress(ContextOverflowError):
            return self.renderer.sequences(trajectory, tools)
        return []

    def fit(
        self,
        objective_for: Callable[[Scorer], Objective],
        data: Sequence[object],
        *,
        longest: int,
        gentleness: float = 1.0,
        schedule: Schedule = DECAYING,
    ) -> Run:
        """`data` is all else that shapes the run: a checkpoint made with other data is ignored."""
        job = self._job
        recipe = job.settings.model_dump(exclude={"pass_tokens"}), job.seed
        fingerprint = digest(weight_stamps(job.student), recipe, *map(digest, data))
        self._checkpoint = Checkpoint(job.output, fingerprint)
        with memory_remedy(OUT_OF_MEMORY), heap_kept():
            torch.manual_seed(job.seed)
            learner = self.learner = Learner(
                job.student, job.settings, self.team, longest=longest, gentleness=gentleness
            )
            announce(f"Training needs about {learner.memory.needed / 2**30:.1f} GiB of memory.")
            scorer = Scorer(
                learner.model, learner.memory.pass_tokens, self.renderer.vision, self.team
            )
            self._trainer = Trainer(
                learner,
                objective_for(scorer),
                self._checkpoint,
                clock=self._clock,
                seconds=job.seconds,
                schedule=schedule,
            )
            return self._trainer.fit()

    def finish(self, *, save: bool = True) -> float:
        """Save the model and drop the checkpoint. Returns the seconds that the run took."""
        student = self.learner.gathered() if save else None
        if self.team.leads:
            if student:
                self._save(student)
            self._checkpoint.remove()
        return self._trainer.elapsed()

    def summary(self, run: Run, *, skipped: int) -> TrainSummary:
        """Finish, and say what was done."""
        losses = [figures["loss"] for figures in run.figures]
        return TrainSummary(
            student=self._job.student,
            method=self.learner.method,
            device=self.learner.model.device.type,
            steps=run.steps,
            trajectories=run.trajectories,
            skipped=skipped,
            tokens=run.tokens,
            seconds=self.finish(),
            first_loss=losses[0],
            last_loss=fmean(losses[-math.ceil(len(losses) / 10) :]),
            dev_loss=run.dev_loss,
            curves=curves_of(run.figures),
        )

    def _save(self, student: Trainable) -> None:
        job, renderer = self._job, self.renderer
        adapter, model = student.adapter_files(job.student), student.merged()
        tokenizer, vision = renderer.tokenizer, renderer.vision
        tokenizer.chat_template = renderer.chat_template
        model.generation_config = GenerationConfig(
            eos_token_id=sorted(renderer.stop_ids),
            pad_token_id=tokenizer.pad_token_id,
            max_new_tokens=job.agent.max_turn_tokens,
        )
        files: dict[str, str | bytes] = {
            **(vision.processor_files() if vision else {}),
            **job.extra_files,
        }
        save_model(model, tokenizer, job.output, files | adapter)


def longest_of(*episodes: Episode) -> int:
    return max(len(sequence.ids) for episode in episodes for sequence in episode)
