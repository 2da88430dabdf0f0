"""Varies the loop profiler's sizes, and measures accuracy and area at each."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from daprof.accuracy.loops import LoopScore, summarize
from daprof.accuracy.trial import run_trials, table_settings
from daprof.errors import DaprofError
from daprof.sizing.area import silicon_area
from daprof_hdl.config import MAP_BANKS, PRESETS, Config
from daprof_hdl.profiler.profiler import Profiler
from daprof_hdl.soc.system import System
from daprof_sim.profiler import profiler_library


@dataclass(frozen=True, kw_only=True)
class Point:
    rows: int
    slots: int
    transistors: int
    area: float  # as a share of the core with its caches
    score: LoopScore  # the mean over the programs


def sized(rows: int, slots: int) -> Config:
    """`small`, with a table and a map of these sizes."""
    small = PRESETS["small"].table_only()
    return replace(small, table_sets=rows // small.table_ways, map_slots=slots // MAP_BANKS)


def sweep(programs: Sequence[str], rows: Sequence[int], slots: Sequence[int]) -> list[Point]:
    sizes = {f"r{r}s{s}": (r, s) for s in slots for r in rows}
    configs = {name: sized(*size) for name, size in sizes.items()}
    designs = {"core": System(), **{name: Profiler(config) for name, config in configs.items()}}
    with ThreadPoolExecutor(1) as thread:
        measuring = thread.submit(silicon_area, designs)
        for config in configs.values():
            profiler_library(config)
    areas = measuring.result()
    trials = list(run_trials(programs, list(map(table_settings, configs.values())), samples=False))
    points = []
    for number, (name, (row_count, slot_count)) in enumerate(sizes.items()):
        scores = [score for trial in trials if (score := trial.loops[number])]
        if not scores:
            raise DaprofError("No loop ran, so there is nothing to score. Name another program.")
        transistors = areas[name].transistors
        points.append(
            Point(
                rows=row_count,
                slots=slot_count,
                transistors=transistors,
                area=transistors / areas["core"].transistors,
                score=summarize(scores),
            )
        )
    return points
