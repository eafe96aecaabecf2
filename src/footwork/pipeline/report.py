"""What `learn` did and how well, as a record and as Markdown that reads well in a terminal."""

from pathlib import Path

from footwork.core.records import Record
from footwork.curate.funnel import Funnel
from footwork.evaluate.exams import ExamResult
from footwork.models.chat import Spending
from footwork.pipeline.data import CollectSummary, TaskSummary
from footwork.pipeline.html import render
from footwork.pipeline.operate.coverage import Coverage
from footwork.pipeline.spending import describe_spending
from footwork.train.summary import RlSummary, TrainSummary
from footwork.web.crawl import CrawlSummary


class Report(Record):
    """The result of `learn`. The first exam is the synthetic one."""

    notice: str | None = None
    crawl: CrawlSummary | None = None  # For research.
    exploration: Coverage | None = None  # For operating.
    tasks: TaskSummary
    demonstrations: CollectSummary
    training: TrainSummary
    rl: RlSummary | None = None  # None where fine-tuning left no time for it.
    model: str
    exams: list[ExamResult]
    funnel: Funnel
    teacher: str | None = None  # None for the built-in one.
    spending: Spending | None = None  # All that the workspace has spent on teachers.
    seconds: float

    @property
    def site(self) -> str:
        return next((stage.root for stage in (self.crawl, self.exploration) if stage), "")

    def lines(self) -> list[str]:
        """What each stage did."""
        stages = self.crawl or self.exploration, self.tasks, self.demonstrations, self.training
        lines = [line for s in (*stages, self.rl) if s for line in s.describe().splitlines()]
        if self.training.skipped:
            lines.append(f"{self.training.skipped} trajectories were too long for the student.")
        return [self.notice, *lines] if self.notice else lines

    def describe(self) -> str:
        ending = f"{self.seconds / 60:.1f} minutes in all. The model is in {self.model}"
        lines = [*self.lines(), ending]
        parts = [
            f"# Footwork report: {self.site}",
            "\n".join(f"- {line}" for line in lines),
        ]
        parts += [exam.describe() for exam in self.exams]
        if self.teacher:  # For the built-in one, the lines at the top say it all.
            parts += [f"## Data from {self.teacher}", self.funnel.describe()]
        if self.spending:
            parts += ["## Teachers' use in this workspace", describe_spending(self.spending)]
        return "\n\n".join(parts)


def save_report(report: Report, folder: Path) -> None:
    (folder / "report.md").write_text(f"{report.describe()}\n", encoding="utf-8")
    (folder / "report.html").write_text(render("report.html", report=report), encoding="utf-8")
    (folder / "report.json").write_text(report.model_dump_json(indent=2), encoding="utf-8")
