"""The figures of docs/boards.md. Name `netlist`, `windows` or boards, or nothing for all."""

import io
import sys
import tempfile
import time
from pathlib import Path

import daprof
from daprof.cli.main import main as command
from daprof_constraints.boards import BOARDS
from daprof_sim.virtual_board import VirtualBoard
from tests.support.board import CONFIG, build_small, figures, soc_file
from tests.support.netlist import netlist_model

TRACED = ("interpreter", "jpeg", "scheduler")  # the first has the densest trace of the workloads


def netlist(folder):
    """What Yosys made, through `record`, against a simulation."""
    assert command(["build", "--board", "ulx3s-85f", "--synthesize-only", "-o", str(folder)]) == 0
    model, program, printed = (
        netlist_model(folder, BOARDS["ulx3s-85f"]),
        build_small(),
        io.BytesIO(),
    )
    with VirtualBoard(CONFIG, model) as board:
        options = {"collect": "loops,samples,timing", "stdout": printed}
        recorded = daprof.record(program, port=board.port, timeout=1000, **options)
    simulated = daprof.run(program, soc=soc_file(CONFIG, folder), **options)
    assert printed.getvalue() == 2 * b"sorted\nby UART\n"
    for basis in ("table", "trace"):
        assert figures(recorded, basis) == figures(simulated, basis)
    print(f"netlist: the {figures(recorded)[0]:,} cycles and all loops equal the simulation's")


def windows(folder):
    """How far a trace gets before its first gap, and whether the table equals a simulation's."""
    for name in TRACED:
        options = {"collect": "loops,timing", "stdout": io.BytesIO()}
        recorded = daprof.record(name, port="virtual", **options)
        simulated = daprof.run(name, soc=soc_file(CONFIG, folder), **options)
        assert figures(recorded) == figures(simulated)
        summary = recorded.profile().summary
        print(f"{name}: {summary.instructions:,} instructions, {summary.gaps or 'no gap'}")


def main(names):
    for name in names or ["netlist", "windows", *BOARDS]:
        with tempfile.TemporaryDirectory() as folder:
            start = time.monotonic()
            if name in BOARDS:
                assert command(["build", "--board", name, "-o", folder]) == 0
            else:
                {"netlist": netlist, "windows": windows}[name](Path(folder))
            print(f"{name}: {time.monotonic() - start:.0f} s\n", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
