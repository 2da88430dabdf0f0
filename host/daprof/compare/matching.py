"""Pairs the items of two builds, by the surest evidence first."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from daprof.compare.items import Item

Pair = tuple[Item | None, Item | None]
Key = Callable[[Item], tuple[object, ...]]  # with a None in it, it says nothing

FUNCTION_KEYS: list[Key] = [
    lambda f: (f.name, f.file),
    lambda f: (f.name,),
    lambda f: (f.file, f.count, f.instructions),  # renamed, and otherwise the same
]
LOOP_KEYS: list[Key] = [
    lambda loop: (loop.name, loop.file, loop.text),
    lambda loop: (loop.name, loop.count, loop.instructions),
    lambda loop: (loop.name, loop.file),
    lambda loop: (loop.name, loop.count),
    lambda loop: (loop.name, loop.file, loop.line),
    lambda loop: (loop.name,),
    lambda loop: (loop.file, loop.text, loop.count),  # moved to another function
    lambda loop: (loop.file, loop.count, loop.instructions),
]


def match(old: Sequence[Item], new: Sequence[Item], keys: Sequence[Key]) -> list[Pair]:
    """For each key in turn, items that are left and share it pair up in order, if both sides have
    equally many. The rest stand alone."""
    left = dict(enumerate(old)), dict(enumerate(new))
    pairs: list[Pair] = []
    for key in keys:
        groups: dict[tuple[object, ...], tuple[list[int], ...]] = defaultdict(lambda: ([], []))
        for side, items in enumerate(left):
            for number, item in items.items():
                groups[key(item)][side].append(number)
        for value, (before, after) in groups.items():
            if None not in value and len(before) == len(after):
                both = zip(before, after, strict=True)
                pairs += [(left[0].pop(a), left[1].pop(b)) for a, b in both]
    pairs += [(item, None) for item in left[0].values()]
    return pairs + [(None, item) for item in left[1].values()]
