"""A small trial of a teacher before the whole run is paid for. The run reuses all its calls."""

from dataclasses import replace

from footwork.core.records import Record, Split, Task, Trajectory
from footwork.core.tokens import clip
from footwork.curate.funnel import Funnel, with_fates
from footwork.models.chat import Spending, read_spending
from footwork.pipeline import curation
from footwork.pipeline.attempts import read_attempts
from footwork.pipeline.spending import describe_spending
from footwork.pipeline.writing import Commission
from footwork.synth import drafting
from footwork.teachers.model.proposer import STAGE as QUESTION_STAGE

# Of what the other stages leave of a cost cap. The rest is for judging the tests.
QUESTION_SHARE = 0.4
COLLECTION_SHARE = 0.8

_SIZE: dict[Split, int] = {"train": 16, "test": 4}
_SAMPLES = 3


class Sample(Record):
    task: Task
    trajectory: Trajectory

    def describe(self) -> str:
        lines = [f"- {self.task.instruction} ({self.task.method}, {self.task.kind})"]
        for step in self.trajectory.steps:
            call, thought = step.turn.call, clip(" ".join(step.turn.thought.split()), 30)
            action = f"{call.name} {call.arguments}" if call else f"answer {step.turn.answer!r}"
            lines.append(f"  - {thought} -> {clip(action, 60)}")
        return "\n".join(lines)


class Forecast(Record):
    """The whole run, the preview included, if it goes as the preview did."""

    questions: int
    lessons: int
    tokens: int
    cost_usd: float | None  # None where a model's prices are unknown.
    max_cost: float | None

    def describe(self) -> str:
        cost = "Set [teacher.prices] to see the cost."
        if self.cost_usd is not None:
            cost = f"That costs about ${self.cost_usd:.2f}."
            if self.max_cost is not None and self.cost_usd > self.max_cost:
                cost += f" The ${self.max_cost:g} cap will make the run smaller."
        return (
            f"The whole run: {self.questions} questions, about {self.lessons} trajectories to "
            f"learn from, and about {self.tokens:,} tokens. {cost}"
        )


class Preview(Record):
    teacher: str
    samples: list[Sample]
    funnel: Funnel
    spending: Spending
    forecast: Forecast

    def describe(self) -> str:
        parts = [
            f"# Preview of {self.teacher}",
            "\n".join(sample.describe() for sample in self.samples),
            self.funnel.describe(),
            describe_spending(self.spending),
            self.forecast.describe(),
        ]
        return "\n\n".join(parts)


def preview(whole: Commission) -> Preview:
    """The first questions of the whole commission, with the training ones solved."""
    teaching = whole.teaching
    wanted = {split: min(count, whole.wanted[split]) for split, count in _SIZE.items()}
    questions = replace(whole, wanted=wanted).draft(QUESTION_SHARE)
    lessons = [task for task in questions.tasks if task.split == "train"]
    collected = curation.sample(teaching, lessons, COLLECTION_SHARE)
    tried = list(read_attempts(teaching.workspace, collected.run, lessons))
    funnel = with_fates(questions.funnel, ((t.split, [a.fate for a in each]) for t, each in tried))
    curation.require_survivors(teaching, funnel, collected)
    by_kind: dict[str, Sample] = {}
    for task, attempts in tried:
        for attempt in filter(lambda attempt: attempt.kept, attempts):
            by_kind.setdefault(task.kind, Sample(task=task, trajectory=attempt.trajectory))
    spending = read_spending(teaching.workspace.database)
    return Preview(
        teacher=teaching.model,
        samples=list(by_kind.values())[:_SAMPLES],
        funnel=funnel,
        spending=spending,
        forecast=_forecast(whole, funnel, spending),
    )


def _forecast(whole: Commission, funnel: Funnel, spending: Spending) -> Forecast:
    """Scales what one try and one trajectory have cost in this workspace by the preview's yield."""
    workspace, wanted = whole.teaching.workspace, whole.wanted
    tries_each = min(funnel.written / funnel.questions, drafting.TRIES_PER_QUESTION)
    filled = tries_each * funnel.questions / funnel.written
    solved = filled * (wanted["train"] + wanted["dev"])
    episodes = solved * funnel.sampled / funnel.attempted + filled * wanted["test"]
    per_episode = episodes / workspace.trajectories.count_all(curation.SAMPLED)
    scales = dict.fromkeys(curation.COLLECTION_STAGES, per_episode)
    scales[QUESTION_STAGE] = (
        tries_each * sum(wanted.values()) / workspace.notes.count(f"{drafting.NOTE} ")
    )
    lines = [(scales.get(line.stage, 0), line) for line in spending.stages]
    cost = sum(scale * (line.cost_usd or 0) for scale, line in lines)
    return Forecast(
        questions=round(filled * sum(wanted.values())),
        lessons=round(filled * wanted["train"] * funnel.kept / funnel.attempted),
        tokens=round(
            sum(scale * (line.input_tokens + line.output_tokens) for scale, line in lines)
        ),
        cost_usd=None if spending.unpriced else cost,
        max_cost=whole.teaching.max_cost,
    )
