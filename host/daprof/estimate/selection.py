"""The heaviest set of at most so many items, no two of which clash."""

from collections.abc import Callable, Sequence


def best_set(weights: Sequence[float], clash: Callable[[int, int], bool], most: int) -> list[int]:
    """Their indices, the heaviest first. The search is exact, by branch and bound."""
    best: list[int] = []
    record = 0.0

    def extend(chosen: list[int], weight: float, free: list[int]) -> None:
        nonlocal best, record
        if weight > record:
            best, record = chosen, weight
        room = most - len(chosen)
        for at, item in enumerate(free if room else ()):
            if weight + _bound(free[at:], weights, clash, room) <= record:
                return
            rest = [other for other in free[at + 1 :] if not clash(item, other)]
            extend([*chosen, item], weight + weights[item], rest)

    gainful = [item for item, weight in enumerate(weights) if weight > 0]
    extend([], 0, sorted(gainful, key=lambda item: -weights[item]))
    return best


def _bound(
    items: list[int], weights: Sequence[float], clash: Callable[[int, int], bool], room: int
) -> float:
    """Of a group whose items all clash, as a nest's loops do, a set holds at most the first."""
    groups: list[list[int]] = []
    for item in items:
        group = next((g for g in groups if all(clash(item, other) for other in g)), None)
        if group:
            group.append(item)
        else:
            groups.append([item])
            if len(groups) == room:
                break
    return sum(weights[group[0]] for group in groups)
