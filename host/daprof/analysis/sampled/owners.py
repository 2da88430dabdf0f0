"""Names the tasks and handlers that samples ran in."""

from collections import Counter, defaultdict

import numpy as np
from numpy.typing import NDArray

from daprof.analysis.sampled.stack_paths import UNRESOLVED, Paths
from daprof.decode.samples import Samples
from daprof_hdl.config import Config


def name_owners(
    samples: Samples, paths: Paths, names: list[str], config: Config
) -> tuple[NDArray[np.int64], list[tuple[str, bool]]]:
    """Each sample's owner, and each owner's name and whether it is a handler.

    A handler is told by its outermost function. A task is `main` if that is on its paths, and else
    has the name of the outermost function that sets it apart from the other tasks.
    """
    keys, which = np.unique(samples.context << 32 | paths.index, return_inverse=True)
    weights = np.bincount(which, samples.weight).tolist()
    pairs = [(key >> 32, paths.distinct[key & 0xFFFF_FFFF]) for key in keys.tolist()]
    starts: dict[int, Counter[tuple[int, ...]]] = defaultdict(Counter)
    mains = set()
    for (context, path), weight in zip(pairs, weights, strict=True):
        if context < config.tasks:
            starts[context][path[:2]] += 0 if path[0] == UNRESOLVED else weight
            if "main" in (names[function] for function in path):
                mains.add(context)

    heaviest = {task: counter.most_common(1)[0][0] for task, counter in starts.items()}
    seen: Counter[str] = Counter()
    task_names = {}
    for task, start in heaviest.items():
        launched = any(other[0] == start[0] and other != start for other in heaviest.values())
        name = "main" if task in mains else names[start[-1 if launched else 0]]
        seen[name] += 1
        task_names[task] = name if seen[name] == 1 else f"{name} #{seen[name]}"

    numbers: dict[tuple[str, bool], int] = {}
    owners = [
        numbers.setdefault(
            (task_names[context], False) if context in task_names else (names[path[0]], True),
            len(numbers),
        )
        for context, path in pairs
    ]
    return np.array(owners, np.int64)[which], list(numbers)
