"""Choose questions of every kind, evenly over the site, and word them."""

import heapq
import itertools
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from footwork.core.records import AnswerCheck, Revision, Split, Task, digest
from footwork.envs.research.ranking import stems
from footwork.teachers.builtin.questions import Draft
from footwork.teachers.builtin.shards import Placed
from footwork.teachers.builtin.wording import choose_wording
from footwork.web.index import Index

METHOD = "built-in"
UNANSWERABLE = "unanswerable"
# Kinds share a slot, so that where a site has few of one the other keeps up the difficulty.
_MIX: dict[tuple[str, ...], float] = {
    ("easy-to-hard", "multi-hop"): 0.36,
    ("look-up",): 0.23,
    ("reverse",): 0.19,
    ("count", "intersection"): 0.15,
    (UNANSWERABLE,): 0.07,
}
_SECOND_KIND_COST = 3
_FAMILY_GROWTH = 0.65  # A family's share grows as this power of the pages that have it.
_MAX_WITHHELD = 10

_Pool = dict[str, list[Draft]]  # Drafts by the page that they count against.


class _Spread:
    """Keeps one question, answer or rich table from filling a split."""

    def __init__(self, count: int) -> None:
        self.by_page: Counter[str] = Counter()
        self._most_of_an_answer = 2 + count // 30
        self._most_from_a_table = 2 + count // 150
        self._asked: set[tuple[str, ...]] = set()
        self._repeats: Counter[tuple[str, str]] = Counter()

    def admits(self, kind: str, draft: Draft) -> bool:
        return (
            draft.identity not in self._asked
            and self._repeats[kind, draft.accepted[0]] < self._most_of_an_answer
            and (
                kind not in ("multi-hop", "count", "intersection")
                or self._repeats[kind, draft.urls[-1]] < self._most_from_a_table
            )
        )

    def add(self, kind: str, draft: Draft, url: str) -> None:
        self.by_page[url] += 1
        self._asked.add(draft.identity)
        self._repeats.update([(kind, draft.accepted[0]), (kind, draft.urls[-1])])


class BuiltinProposer:
    """Writes research tasks."""

    def __init__(
        self,
        drafts: Placed,
        index: Index,
        splits: Mapping[str, Split],
        clusters: Mapping[str, str],
        seed: int,
    ) -> None:
        self._index = index
        self._clusters = clusters
        self._seed = seed
        self._pools: dict[tuple[Split, str], dict[str, _Pool]] = defaultdict(
            lambda: defaultdict(lambda: defaultdict(list))
        )
        for (kind, _), (url, draft) in drafts.items():
            self._pools[splits[url], kind][draft.family][url].append(draft)

    def propose(self, split: Split, count: int) -> Iterator[Task]:
        """Up to `count` tasks, ordered so that any first few are a fair sample of all."""
        rng = random.Random(digest(self._seed, split))
        spread = _Spread(count)
        streams = {kind: self._stream(split, kind, rng, spread) for kinds in _MIX for kind in kinds}
        given: Counter[str] = Counter()
        while streams.keys() - {UNANSWERABLE} and given.total() < count:
            slot = min(
                (kinds for kinds in _MIX if streams.keys() & kinds),
                key=lambda kinds: (sum(given[kind] for kind in kinds) + 0.5) / _MIX[kinds],
            )
            # The first kind of a slot is the more natural, and gets most of it.
            kind = min(
                (kind for kind in slot if kind in streams),
                key=lambda kind: (
                    (given[kind] + 0.5) * (1 if kind == slot[0] else _SECOND_KIND_COST)
                ),
            )
            if task := next(streams[kind], None):
                given[kind] += 1
                yield task
            else:
                del streams[kind]

    def _stream(
        self, split: Split, kind: str, rng: random.Random, spread: _Spread
    ) -> Iterator[Task]:
        """Tasks of one kind. A family that many pages have gets more, but far from all."""
        pools = self._pools[split, "look-up" if kind == UNANSWERABLE else kind]
        numbered = []
        for pool in pools.values():
            gap = len(pool) ** -_FAMILY_GROWTH
            tasks = self._from_pages(pool, split, kind, rng, spread)
            numbered.append(zip(itertools.count(gap / 2, gap), tasks))
        return (task for _, task in heapq.merge(*numbered, key=lambda turn: turn[0]))

    def _from_pages(
        self, pool: _Pool, split: Split, kind: str, rng: random.Random, spread: _Spread
    ) -> Iterator[Task]:
        """Each task comes from the page that has given the fewest so far."""
        pages = [(0, rng.random(), url, _varied(drafts, rng)) for url, drafts in pool.items()]
        heapq.heapify(pages)
        while pages:
            times, order, url, drafts = heapq.heappop(pages)
            if times == spread.by_page[url]:
                for draft in drafts:
                    if spread.admits(kind, draft) and (
                        task := self._task(draft, kind, split, url, rng)
                    ):
                        spread.add(kind, draft, url)
                        yield task
                        break
                else:
                    continue
            heapq.heappush(pages, (spread.by_page[url], order, url, drafts))

    def _task(
        self, draft: Draft, kind: str, split: Split, url: str, rng: random.Random
    ) -> Task | None:
        template = choose_wording(draft.family, split, draft.slots.get("subject", ""), rng)
        instruction = template.format_map(draft.slots)
        last = draft.hops[-1]
        for hop in draft.hops if kind != "count" else ():
            if re.search(rf"(?<!\w){re.escape(hop.answer)}(?!\w)", instruction, re.IGNORECASE):
                return None  # The question gives itself away.
        hops = draft.hops
        if not stems(draft.slots.get("attribute", "")) <= stems(instruction):
            # "How much is" never says "price", so neither may a search that follows from it.
            question = template.format_map({**draft.slots, "subject": last.subject})
            hops = (*hops[:-1], last.model_copy(update={"question": question}))
        withheld: tuple[str, ...] = ()
        if kind == UNANSWERABLE:
            # Every page that names the subject goes, since any might say it in other words.
            withheld = tuple(dict.fromkeys([url, *self._index.pages_with(last.subject)]))
            if len(withheld) > _MAX_WITHHELD:
                return None
        return Task(
            id=digest(instruction, *withheld),
            instruction=instruction,
            check=AnswerCheck(accepted=() if withheld else draft.accepted),
            split=split,
            method=METHOD,
            kind=kind,
            cluster=self._clusters[url],
            evidence=() if withheld else tuple(e for hop in draft.hops for e in hop.evidence),
            hops=hops,
            withheld=withheld,
            revisions=tuple(
                Revision(
                    instruction=template.format_map({**draft.slots, "subject": subject}),
                    reason="a name was replaced by a description",
                )
                for subject in draft.easier
            ),
        )


def _varied(drafts: list[Draft], rng: random.Random) -> Iterator[Draft]:
    """A page's drafts in random order, but taking turns among the attributes asked for."""
    turns: Counter[tuple[str, str]] = Counter()
    keyed = []
    for draft in rng.sample(drafts, len(drafts)):
        topic = draft.family, "" if draft.family == "argument" else draft.slots.get("attribute", "")
        turns[topic] += 1
        keyed.append((turns[topic] + rng.random(), draft))
    return (draft for _, draft in sorted(keyed, key=lambda entry: entry[0]))
