"""Settings of the research tools and of the questions written for them."""

from typing import Literal

from pydantic import Field, PositiveInt

from footwork.core.records import Record


class ToolSettings(Record):
    """`[tools]`: how `search` and `visit` behave. A trained model's folder records them."""

    reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"  # Empty for keyword ranking alone.
    candidates: PositiveInt = 16
    results: PositiveInt = 3
    max_queries: PositiveInt = 3
    snippet_tokens: PositiveInt = 32
    visit_tokens: int = Field(default=160, ge=64)
    reader: Literal["extractive", "model"] = "extractive"  # "model" is the teacher's reader.
    page_tokens: int = Field(default=4000, ge=256, le=100_000)  # The most that the model is shown.
    search: str | None = None  # The name of the user's own back end.
    extra: tuple[str, ...] = ()  # The names of the user's own tools.


type Answering = Literal["retrieval", "together", "model"]


class AskSettings(Record):
    """`[ask]`: who answers, and the pretrained models of retrieval."""

    by: Answering | None = None  # Chosen by the last test if unset.
    reader: str = "google/flan-t5-large"
    multilingual_reranker: str = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"


class TaskSettings(Record):
    """`[tasks]`: how many questions are written for each split."""

    train: PositiveInt = 2000
    dev: PositiveInt = 40
    test: PositiveInt = 150
