"""DAProf's accuracy with no link, on the workloads and on GCC builds of others' code.

Arguments choose among the groups of programs.
"""

import sys
from itertools import product

from daprof.accuracy.trial import run_trials, table_settings
from daprof.report.scores import render_loop_scores
from daprof_firmware.build import WORKLOADS
from tests.support.programs import HEADERS, OUTSIDE, build_file

# No choice in the design was made on these.
UNSEEN = ("stb_bitmaps", "stb_rect_pack", "stb_ds", "stb_c_lexer", "newlib_scanf")
TABLES = {
    "default": table_settings("default"),
    "small": table_settings("small"),
    "small, discovery alone": table_settings("small", loop_map=False),
}


def builds(names):
    flags = ["-idirafter", str(HEADERS)]
    return {
        f"{name} {'Thumb' if thumb else 'ARM'} -O{level}": str(
            build_file(f"{name}.c", thumb=thumb, optimize=level, flags=flags)
        )
        for name, thumb, level in product(names, (False, True), "2s")
    }


GROUPS = {
    "workloads": lambda: {name: name for name in WORKLOADS},
    "outside": lambda: builds(OUTSIDE),
    "unseen": lambda: builds(UNSEEN),
}


def main():
    for group in sys.argv[1:] or GROUPS:
        programs = GROUPS[group]()
        trials = list(run_trials(list(programs.values()), list(TABLES.values()), samples=False))
        for number, table in enumerate(TABLES):
            scores = [(name, t.loops[number]) for name, t in zip(programs, trials, strict=True)]
            print(f"{group}: {table}\n{render_loop_scores(scores)}\n", flush=True)


if __name__ == "__main__":
    main()
