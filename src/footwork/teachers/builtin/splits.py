"""Split a site's pages into train, dev and test before any question is written."""

import heapq
import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from footwork.core.records import Page, Split, digest
from footwork.web.inline import LINK_TARGET

SHARES: dict[Split, float] = {"train": 0.72, "test": 0.2, "dev": 0.08}
HELD_OUT_FIRST: tuple[Split, ...] = ("test", "dev", "train")
_NEAR_DUPLICATE = 0.7  # Jaccard similarity of two pages' lines.
_SKETCH = 64
_PROBES = 4
_MAX_COMPARISONS = 8


def cluster_pages(pages: Iterable[Page]) -> dict[str, str]:
    """Each page's cluster of near-duplicates, named after its first page."""
    clusters: dict[str, str] = {}
    earlier: dict[int, tuple[tuple[str, array[int]], ...]] = {}
    for page in pages:
        lines = LINK_TARGET.sub("", page.markdown).split("\n")
        hashes = {zlib.crc32(line.encode()) for line in lines if any(map(str.isalnum, line))}
        smallest = heapq.nsmallest(_SKETCH, hashes)
        sketch = array("I", smallest)
        candidates = (c for probe in smallest[:_PROBES] for c in earlier.get(probe, ()))
        twin = next((url for url, other in candidates if _similar(sketch, other)), None)
        clusters[page.url] = clusters[twin] if twin else page.url
        for probe in smallest[:_PROBES]:
            earlier[probe] = (*earlier.get(probe, ()), (page.url, sketch))[-_MAX_COMPARISONS:]
    return clusters


def assign_splits(
    clusters: Mapping[str, str], strata: Mapping[str, str], kept: Mapping[str, Split], seed: int
) -> dict[str, Split]:
    """Give each page a split, keeping those it had, so that a test page stays one for good.

    Clusters stay together. Each stratum (pages that hold the same sort of facts) is shared out
    in proportion, which matters on a small site.
    """
    members = defaultdict(list)
    for url, cluster in clusters.items():
        members[cluster].append(url)
    splits = dict(kept)
    given: dict[str, Counter[Split]] = defaultdict(Counter)
    for url, split in kept.items():
        given[strata.get(url, "")][split] += 1
    for cluster in sorted(members, key=lambda cluster: digest(seed, cluster.rpartition("/")[2])):
        taken = given[strata.get(cluster, "")]
        neediest = min(SHARES, key=lambda split: (taken[split] + 0.3) / SHARES[split])
        split = next((kept[url] for url in members[cluster] if url in kept), neediest)
        for url in members[cluster]:
            if url not in splits:
                splits[url] = split
                taken[split] += 1
    return splits


def _similar(one: array[int], other: array[int]) -> bool:
    union, both = sorted({*one, *other})[:_SKETCH], set(one).intersection(other)
    return len(both.intersection(union)) >= _NEAR_DUPLICATE * len(union)
