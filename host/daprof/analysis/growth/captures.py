"""Growth over several captures of one program."""

from collections.abc import Sequence
from typing import NamedTuple

from daprof.analysis.growth.rows import merge_growth
from daprof.capture.reader import Capture
from daprof.errors import DaprofError
from daprof.profile import Growth
from daprof.settings import DEFAULT_CELL_BYTES


class MergedGrowth(NamedTuple):
    rows: list[Growth]
    gaps: list[str]  # of each capture, after its name


def growth_of(
    captures: Sequence[Capture], *, cell_bytes: int = DEFAULT_CELL_BYTES, by_context: bool = False
) -> MergedGrowth:
    """Raises unless all have `data` and load the same bytes."""

    def image(capture: Capture) -> list[tuple[int, bytes]]:
        return [(segment.address, bytes(segment.data)) for segment in capture.program.segments]

    for capture in captures:
        if "data" not in capture.description.settings.collect:
            raise DaprofError(
                f"{capture.name} has no data accesses, so growth cannot be computed. "
                "Run the program again with --collect data."
            )
        if image(capture) != image(captures[0]):
            raise DaprofError(
                f"{capture.name} and {captures[0].name} are of different builds. "
                "Give captures of one ELF."
            )
    lists, gaps = [], []
    for capture in captures:
        profile = capture.profile("trace", cell_bytes=cell_bytes, by_context=by_context)
        if profile.growth is None:
            cause = next(iter(profile.summary.gaps), "it is damaged")
            raise DaprofError(
                f"Growth cannot be computed from {capture.name}: {cause}. Make a new capture."
            )
        lists.append(profile.growth)
        gaps += [f"{capture.name}: {gap}" for gap in profile.summary.gaps]
    return MergedGrowth(merge_growth(lists) if len(lists) > 1 else lists[0], gaps)
