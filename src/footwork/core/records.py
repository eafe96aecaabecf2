"""The records that stages hand to each other. They are immutable: a change is a new record."""

import hashlib
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue

Skill = Literal["research", "operate"]
Split = Literal["train", "dev", "test"]
StopReason = Literal["answered", "gave_up", "malformed", "step_limit", "overflow", "outage"]
Stage = Literal["question", "validity", "correctness", "quality"]

ITEM = "item: "  # In an ancestry, it comes before the title of a row or a card.
LAST_PAGE = "last page"  # In an outcome's state, beside the text of each probed path.
LOCATED = "located"  # There too: the text that each of WebArena's page tests found.
ACTIONS_TAKEN = "actions"  # There too: how many the agent took.


class Record(BaseModel):
    """A frozen value with no unknown fields."""

    model_config = ConfigDict(frozen=True, extra="forbid")


def digest(*parts: object) -> str:
    """A short id that is the same for the same parts in every process."""
    return hashlib.sha256("\x1f".join(map(str, parts)).encode()).hexdigest()[:16]


class Page(Record):
    """A crawled page."""

    url: str
    title: str
    markdown: str
    year: int | None = None


class Hit(Record):
    """A search result: a page, and the text on it that matched best."""

    url: str
    title: str
    snippet: str


class Evidence(Record):
    """Text on a page that an answer rests on."""

    url: str
    quote: str = ""


class AnswerCheck(Record):
    """Passes an answer equal to an accepted one. With none accepted, only giving up passes."""

    kind: Literal["answer"] = "answer"
    accepted: tuple[str, ...]
    by: str | None = None  # The name of the user's own check, which then decides.


class Probe(Record):
    """Text that a page must show, or must not, when it is opened after the episode."""

    path: str
    shows: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()


class SiteCheck(Record):
    """Passes an episode in the browser that was finished, and that meets every part given."""

    kind: Literal["site"] = "site"
    accepted: tuple[str, ...] = ()  # Answers.
    path: str | None = None  # Of the last page, with the parameters that its query must have.
    shows: tuple[str, ...] = ()  # On the last page.
    probes: tuple[Probe, ...] = ()
    state: dict[str, JsonValue] = {}  # What an environment with a score of its own must report.


class PageTest(Record):
    """One entry of WebArena's `program_html`."""

    url: str
    locator: str = ""
    preparation: tuple[str, ...] = ()
    exact: str | None = None
    includes: tuple[str, ...] = ()


class ArenaCheck(Record):
    """WebArena's evaluators, all of which must pass. Addresses have their sites filled in."""

    kind: Literal["webarena"] = "webarena"
    exact: str | None = None
    includes: tuple[str, ...] = ()
    means: tuple[str, ...] = ()  # What a judge must find in the answer.
    infeasible: str | None = None  # Why the task cannot be done.
    url: str | None = None
    pages: tuple[PageTest, ...] = ()
    accepted: tuple[()] = ()


class VerifiedCheck(Record):
    """A task of WebArena-Verified as its file has it, for that benchmark's package to score."""

    kind: Literal["verified"] = "verified"
    row: dict[str, JsonValue]
    sites: dict[str, str]  # Each placeholder's address.
    accepted: tuple[()] = ()


Check = AnswerCheck | SiteCheck | ArenaCheck | VerifiedCheck


class Revision(Record):
    """An earlier form of a task's instruction, and why it was replaced."""

    instruction: str
    reason: str


class Hop(Record):
    """One thing to find out on the way to an answer: about `subject`, or else a thing's name."""

    question: str
    subject: str = ""
    wanted: str = ""  # What the answer is, in a few words: "default", "name".
    answer: str
    evidence: tuple[Evidence, ...]


class ElementRef(Record):
    """A page element in terms that survive a reload, which its id does not."""

    role: str
    name: str
    ancestry: tuple[str, ...] = ()  # Landmarks, and the titles of the rows or cards around it.
    nth: int = 0  # Among the elements in sight that are alike in all the above.
    secret: bool = False  # A password field.


class Move(Record):
    """An action in the browser, in terms that survive a reload."""

    action: str
    target: ElementRef | None = None
    arguments: dict[str, JsonValue] = {}

    def __hash__(self) -> int:
        return hash((self.action, self.target, str(self.arguments)))


class Element(Record):
    """A control that is in sight. Its id holds until another document loads."""

    id: int
    role: str
    name: str
    value: str = ""
    states: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    href: str | None = None
    ancestry: tuple[str, ...] = ()
    nth: int = 0

    @property
    def ref(self) -> ElementRef:
        secret = "password" in self.states
        return ElementRef(
            role=self.role, name=self.name, ancestry=self.ancestry, nth=self.nth, secret=secret
        )

    @property
    def click(self) -> Move:
        return Move(action="click", target=self.ref)


class Task(Record):
    """Something to ask of an agent. A policy sees the instruction and nothing else."""

    id: str
    skill: Skill = "research"
    instruction: str
    start: str | None = None
    writes: bool = False  # It changes the site, so its episodes are isolated.
    check: Check | None = None
    split: Split = "test"
    method: str = "user"
    kind: str = ""
    cluster: str = ""  # Tasks of one cluster are not independent samples.
    evidence: tuple[Evidence, ...] = ()
    hops: tuple[Hop, ...] = ()
    route: tuple[Move, ...] = ()  # The way that its writer found, scrolling aside.
    rewordings: tuple[str, ...] = ()  # The instruction in other words, to train on.
    withheld: tuple[str, ...] = ()  # Pages that the environment hides for this task.
    revisions: tuple[Revision, ...] = ()
    site: str = ""
    difficulty: str = ""
    number: str = ""  # What its benchmark calls it.
    tabs: tuple[str, ...] = ()  # Open at the start, after the first.
    login: str | None = None  # The name of a file of cookies.
    private: bool = False  # Its text may reach no export or report.


class Tool(Record):
    """What a policy is told about one tool. `parameters` is a JSON Schema."""

    name: str
    description: str
    parameters: dict[str, JsonValue]


class ToolCall(Record):
    """A request to run one tool."""

    name: str
    arguments: dict[str, JsonValue]


class Turn(Record):
    """What a policy wrote, and its parts. A malformed turn has neither a call nor an answer."""

    text: str
    thought: str = ""
    call: ToolCall | None = None
    answer: str | None = None


class Observation(Record):
    """What an environment shows. `image` names a blob in the workspace."""

    text: str = ""
    url: str | None = None
    image: str | None = None
    elements: tuple[Element, ...] = Field((), exclude=True)  # What `text` lists; never stored.

    def element(self, id: object) -> Element | None:
        return next((element for element in self.elements if str(element.id) == str(id)), None)


class Usage(Record):
    """What a step or an episode consumed."""

    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0.0

    def __add__(self, other: Self) -> Self:
        return type(self)(**{name: value + getattr(other, name) for name, value in self})


class Step(Record):
    """An observation, and the turn that a policy took on seeing it."""

    observation: Observation
    turn: Turn
    target: ElementRef | None = None
    supervised: bool = True  # False for a step that is only context, as in a drill.
    token_ids: tuple[int, ...] = ()  # As sampled, where the policy can tell.
    logprobs: tuple[float, ...] = ()
    usage: Usage = Usage()


class Outcome(Record):
    """All that a check may look at, so that a stored run can be scored again."""

    answer: str | None = None
    gave_up: bool = False
    sources: tuple[str, ...] = ()
    quote: str = ""
    url: str | None = None
    state: dict[str, JsonValue] = {}


class Verdict(Record):
    """Whether an outcome is right, and why."""

    passed: bool
    reason: str = ""
    cause: str = ""  # Of a failure, in a few words to count by.
    strict: bool | None = None  # Without a benchmark's known faults.


class Rejection(Record):
    """Why a question or a trajectory was dropped. `reason` is a short code to count by."""

    stage: Stage
    reason: str
    detail: str = ""


class Trajectory(Record):
    """One episode. `parent` is the trajectory that this one is an edit of."""

    id: str
    task_id: str
    policy: str
    skill: Skill = "research"
    instruction: str
    steps: tuple[Step, ...]
    outcome: Outcome
    stop_reason: StopReason
    usage: Usage = Usage()
    seconds: float = 0.0
    parent: str | None = None
