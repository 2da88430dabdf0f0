"""The four top-down categories, from the causes of cycles."""

from collections.abc import Iterable

from daprof.profile import TopDown
from daprof_hdl.retire import Cause
from daprof_hdl.steps import STALLS

CATEGORY = {
    Cause.RETIRE: "retiring",
    Cause.FLUSH: "bad_speculation",
    Cause.FETCH: "frontend_bound",
    Cause.DATA: "backend_bound",
    Cause.INTERLOCK: "backend_bound",
    Cause.MULTICYCLE: "backend_bound",
    Cause.IDLE: "backend_bound",  # the waiting instruction holds up the pipeline
}
"""The field of `TopDown` that each cause counts towards."""


def categories(retired: float, stalls: Iterable[float]) -> dict[str, float]:
    """The cycles in each category. `stalls` has a figure for each of STALLS, in that order."""
    totals = dict.fromkeys(CATEGORY.values(), 0.0)
    for cause, cycles in zip((Cause.RETIRE, *STALLS), (retired, *stalls), strict=True):
        totals[CATEGORY[cause]] += float(cycles)
    return totals


def topdown(retired: float, stalls: Iterable[float]) -> TopDown | None:
    """The same as shares that sum to 1, or None when there are no cycles."""
    totals = categories(retired, stalls)
    whole = sum(totals.values())
    return TopDown(**{name: cycles / whole for name, cycles in totals.items()}) if whole else None
