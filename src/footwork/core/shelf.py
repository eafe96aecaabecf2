"""A list whose items stay in the database until they are asked for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import overload


@dataclass(frozen=True)
class Shelf[Key, Item](Sequence[Item]):
    """Only `keys` are in memory. An item is loaded anew each time."""

    keys: Sequence[Key]
    load: Callable[[Key], Item]

    def __len__(self) -> int:
        return len(self.keys)

    def __iter__(self) -> Iterator[Item]:
        return map(self.load, self.keys)

    @overload
    def __getitem__(self, at: int) -> Item: ...

    @overload
    def __getitem__(self, at: slice) -> Shelf[Key, Item]: ...

    def __getitem__(self, at: int | slice) -> Item | Shelf[Key, Item]:
        return (
            Shelf(self.keys[at], self.load) if isinstance(at, slice) else self.load(self.keys[at])
        )


def in_step[Item](*lists: Sequence[Item]) -> Sequence[Item]:
    """All their items, so that any first few hold the same share of each list."""
    places = [(part, at) for part in lists for at in range(len(part))]
    places.sort(key=lambda place: place[1] / len(place[0]))
    return Shelf(places, lambda place: place[0][place[1]])
