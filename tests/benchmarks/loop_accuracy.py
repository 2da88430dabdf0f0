"""DAProf's accuracy with no link, on the workloads and on GCC builds of others' code."""

from itertools import product

from daprof.accuracy.trial import run_trials, table_settings
from daprof.report.scores import render_loop_scores
from daprof_firmware.build import WORKLOADS
from tests.support.programs import OUTSIDE, build_outside

TABLES = {
    "default": table_settings("default"),
    "small": table_settings("small"),
    "small, discovery alone": table_settings("small", loop_map=False),
}


def main():
    outside = {
        f"{name} {'Thumb' if thumb else 'ARM'} -O{level}": str(
            build_outside(name, thumb=thumb, optimize=level)
        )
        for name, thumb, level in product(OUTSIDE, (False, True), "2s")
    }
    for title, programs in (("Others' code", outside), ("Workloads", {w: w for w in WORKLOADS})):
        trials = list(run_trials(list(programs.values()), list(TABLES.values()), samples=False))
        for number, table in enumerate(TABLES):
            scores = [(name, t.loops[number]) for name, t in zip(programs, trials, strict=True)]
            print(f"{title}: {table}\n{render_loop_scores(scores)}\n", flush=True)


if __name__ == "__main__":
    main()
