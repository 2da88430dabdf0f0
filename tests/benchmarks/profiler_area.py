"""The profiler's area, whole and by instrument, beside the core's."""

from dataclasses import astuple, replace

from daprof.report.text import table
from daprof.sizing.area import ecp5_use, silicon_area
from daprof_hdl.arm9.core import Core
from daprof_hdl.config import PRESETS
from daprof_hdl.profiler.profiler import Profiler
from daprof_hdl.soc.system import System

DEFAULT = PRESETS["default"]
CONFIGS = {
    "small": PRESETS["small"].table_only(),
    "default": DEFAULT,
    "default_daprof": replace(DEFAULT, tracer=False, sampler=False),
    "default_tracer": replace(DEFAULT, table=False, sampler=False),
    "default_sampler": replace(DEFAULT, table=False, tracer=False),
}


def main():
    designs = {name: Profiler(config) for name, config in CONFIGS.items()}
    areas = silicon_area({"system": System(), "core": Core(cache_type=0), **designs})
    rows = [
        (
            *(f"{value:,}" for value in (*astuple(area), area.transistors)),
            *(f"{area.transistors / areas[whole].transistors:.2%}" for whole in ("system", "core")),
            name,
        )
        for name, area in areas.items()
    ]
    header = ("logic", "memory bits", "transistors", "of system", "of core", "design")
    print("\n".join(table(header, rows, figures=5)), flush=True)
    rows = [(*map(str, astuple(ecp5_use(Profiler(c)))), name) for name, c in CONFIGS.items()]
    print("\n".join(table(("LUT4", "CCU2C", "DPR16X4", "FF", "BRAM", "design"), rows, figures=5)))


if __name__ == "__main__":
    main()
