"""The sweep that docs/loops.md shows."""

from pathlib import Path

from daprof.cli.main import main
from tests.support.programs import build_outside

PROGRAMS = ("stb_png", "stb_jpeg", "stb_resize", "newlib_printf", "newlib_libm")

if __name__ == "__main__":
    Path("build").mkdir(exist_ok=True)
    programs = [str(build_outside(name)) for name in PROGRAMS]
    raise SystemExit(main(["sweep", *programs, "-o", "build/sweep.png"]))
