"""Sequences laid end to end, with no start that two of them share laid twice."""

from collections.abc import Sequence

from footwork.models.packing import shared_length
from footwork.models.renderer import TokenSequence


class PrefixTree:
    """In sorted order, each sequence adds a branch: what it does not share with the last one.

    The first `held` tokens of all are computed elsewhere. In a path, they come before `ids`.
    """

    def __init__(self, sequences: Sequence[TokenSequence], held: int = 0) -> None:
        self.ids: list[int] = []
        self.positions: list[int] = []
        self.paths: list[list[int]] = []  # From the root to each branch's tip, as indices.
        self.branch_lengths: list[int] = []
        path, paths = list(range(held)), {}
        for index, shared in in_order(sequences):
            start, laid = max(shared, held), held + len(self.ids)
            new = _read(sequences[index])[start:]
            paths[index] = path = [*path[:start], *range(laid, laid + len(new))]
            self.ids += new
            self.positions += range(start, len(path))
            if new:
                self.paths.append(path)
                self.branch_lengths.append(len(new))
        # The tokens that supervised ones follow, sequence after sequence.
        self.wanted = [
            paths[n][at - 1] - held for n, each in enumerate(sequences) for at in each.supervised
        ]


def common_start(sequences: Sequence[TokenSequence]) -> list[int]:
    """What all sequences begin with, and no supervised token follows."""
    first = sequences[0].ids
    return first[: min(min(shared_length(first, s.ids), s.supervised[0] - 1) for s in sequences)]


def in_order(sequences: Sequence[TokenSequence]) -> list[tuple[int, int]]:
    """Each sequence's index, and how many tokens it shares with the one before."""
    read = [_read(sequence) for sequence in sequences]
    order = sorted(range(len(read)), key=read.__getitem__)
    before = [[], *(read[index] for index in order)]
    return [(index, shared_length(before[n], read[index])) for n, index in enumerate(order)]


def passes(sequences: Sequence[TokenSequence], tokens: int, processes: int = 1) -> list[list[int]]:
    """Indices in groups that each hold at most `tokens`, unless one sequence is longer.

    No group has more than its share of the sequences, if there are several `processes`.
    """
    order = in_order(sequences)
    groups: list[list[int]] = []
    room = 0
    for index, shared in order:
        length = len(_read(sequences[index]))
        if not groups or length - shared > room or len(groups[-1]) >= len(order) / processes:
            groups.append([])
            room, shared = tokens, 0
        groups[-1].append(index)
        room -= length - shared
    return groups


def _read(sequence: TokenSequence) -> list[int]:
    """Nothing is predicted from the last supervised token, or from any after it."""
    return sequence.ids[: sequence.supervised[-1]]
