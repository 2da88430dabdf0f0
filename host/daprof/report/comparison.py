"""DAProf's table beside the exact figures."""

from daprof.profile import Loop, Profile
from daprof.report.terminal import per_execution, place
from daprof.report.text import count, table


def render_comparison(measured: Profile, exact: Profile, top: int = 8) -> str:
    found = {loop.header: loop for loop in measured.loops or ()}

    def figures(loop: Loop | None) -> tuple[str, ...]:
        return (
            (count(loop.cycles), count(loop.executions), per_execution(loop))
            if loop
            else ("-",) * 3
        )

    rows = [
        (*figures(found.get(loop.header)), "|", *figures(loop), place(loop))
        for loop in (exact.loops or [])[:top]
    ]
    names = ("cycles", "execs", "iter./ex.")
    lines = table((*names, "|", *names, "loop at"), rows, figures=7)
    left = lines[0].index("|")
    return "\n".join([f"{'DAProf, on chip':<{left}}|  Exact, from the trace", *lines])
