"""Questions from a model teacher."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, get_args

from footwork.core.errors import ModelError, SettingsError, SiteError
from footwork.core.records import Split, Task, digest
from footwork.core.settings.synthesis import Method, SynthSettings
from footwork.curate.funnel import Funnel
from footwork.models.chat import CostCapError
from footwork.pipeline.blocking import run_blocking
from footwork.pipeline.changes import begin
from footwork.pipeline.data import TaskSummary, use_batch
from footwork.pipeline.funnel import store_question_funnel
from footwork.pipeline.seeds import read_seeds, remember_seeds
from footwork.pipeline.teaching import Teaching
from footwork.synth.drafting import Written, draft_questions
from footwork.teachers.model.proposer import PROMPTS, STAGE

# Where `[tasks]` is silent. These questions are paid for, unlike the built-in teacher's.
_COUNTS: dict[Split, int] = {"train": 400, "dev": 20, "test": 100}


class Questions(NamedTuple):
    tasks: Sequence[Task]
    funnel: Funnel
    capped: bool


@dataclass(frozen=True)
class Commission:
    """The questions that a teacher is asked for."""

    teaching: Teaching
    settings: SynthSettings
    pairs: Sequence[Task]
    wanted: Mapping[Split, int]

    def draft(self, share: float) -> Questions:
        """Write them, within a share of the cost cap. The current tasks stay as they are."""
        self.teaching.workspace.require_pages()
        remember_seeds(self.teaching.workspace, self.pairs)
        written = run_blocking(self._draft(share))
        funnel = Funnel(
            written=len(written.tasks) + written.dropped.total(),
            dropped=dict(written.dropped.most_common()),
            rewrites_rejected=dict(written.failed_rewrites.most_common()),
            questions=len(written.tasks),
        )
        questions = Questions(written.tasks, funnel, written.capped)
        self._require(questions, "train")
        return questions

    def write(self, share: float = 1.0, needed: Sequence[Split] = ()) -> TaskSummary:
        """Write them, and make them the current tasks."""
        workspace, questions = self.teaching.workspace, self.draft(share)
        for split in needed:
            self._require(questions, split)
        batch = digest(*(digest(task.model_dump_json()) for task in questions.tasks))
        workspace.tasks.add_batch(batch, questions.tasks)
        store_question_funnel(workspace, batch, questions.funnel)
        notice = self.teaching.cut_short("Question writing") if questions.capped else ""
        return use_batch(workspace, batch).model_copy(update={"notice": notice})

    def _require(self, questions: Questions, split: Split) -> None:
        if any(task.split == split for task in questions.tasks):
            return
        if questions.capped:
            raise CostCapError(self.teaching.cut_short("Question writing"))
        if not questions.funnel.written:
            raise SiteError("The site has too little text to ask about; crawl a wider part of it.")
        raise ModelError(
            f"{self.teaching.model} wrote no usable {split} question (mostly "
            f"{questions.funnel.biggest_loss()}); name a stronger teacher, or relax [synth] as "
            "docs/model-teacher.md describes."
        )

    async def _draft(self, share: float) -> Written:
        workspace = self.teaching.workspace
        plan = digest(
            workspace.pages.fingerprint(),
            workspace.settings.seed,
            self.teaching.identity("writer", "solver", "judge"),
            self.settings.model_dump(exclude={"method", "seeds", "attempts"}),
            *(pair.id for pair in self.pairs),
            *map(workspace.prompts.source, PROMPTS),
        )
        begin(workspace, "Writing tasks", plan)
        async with self.teaching.open(share, [STAGE]) as teacher:
            return await draft_questions(
                workspace,
                teacher,
                plan=plan,
                wanted=self.wanted,
                settings=self.settings,
                pairs=self.pairs,
            )


def commission(
    teaching: Teaching,
    *,
    method: str | None = None,
    count: int | None = None,
    seeds: str | Path | None = None,
    most_tests: int | None = None,
) -> Commission:
    """The settings, with the command's options over them."""
    settings, counts = teaching.workspace.settings.synth, teaching.workspace.settings.tasks
    if method is not None:
        if method not in get_args(Method):
            raise SettingsError(f"--method is {method}; choose {' or '.join(get_args(Method))}.")
        settings = settings.model_copy(update={"method": method})
    pairs = read_seeds(teaching.workspace, seeds)
    if pairs and settings.method == "crawlqa":
        raise SettingsError("Only E2HQA starts from seeds; drop them, or choose another --method.")
    wanted = {
        split: getattr(counts, split) if split in counts.model_fields_set else default
        for split, default in _COUNTS.items()
    }
    wanted["train"] = count or wanted["train"]
    wanted["test"] = min(wanted["test"], most_tests or wanted["test"])
    return Commission(teaching, settings, pairs, wanted)
