"""Runs a module of cocotb tests on an Amaranth design, from pytest."""

import os
from unittest import mock

from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from daprof_sim.model import to_verilog
from daprof_sim.tools import ICARUS, VERILATOR

SIMULATORS = {
    # As SystemVerilog, Icarus leaves `always @*` outputs at X until an input changes.
    "icarus": (ICARUS, ["-g2005"]),
    "verilator": (VERILATOR, ["-Wno-fatal", "-Wno-lint", "-Wno-style"]),
}


def run_bench(design, module, simulator, folder, *, env=None, only=None):
    """Build `design` in `folder` and run the cocotb tests of `module`, a dotted name."""
    tool, build_args = SIMULATORS[simulator]
    source = folder / "top.v"
    source.write_text(to_verilog(design))
    # Benches are short, so an unoptimised build is the quickest way through.
    quick = "OPT_FAST=-O0 OPT_GLOBAL=-O0 OPT_SLOW=-O0"
    with mock.patch.dict(os.environ, PATH=tool.search_path(), MAKEFLAGS=quick):
        runner = get_runner(simulator)
        runner.build(
            sources=[source],
            hdl_toplevel="top",
            build_dir=folder,
            build_args=build_args,
            timescale=("1ns", "1ps"),
        )
        results = runner.test(
            test_module=module,
            hdl_toplevel="top",
            extra_env=env or {},
            test_filter=only,
            results_xml=str(folder / "results.xml"),
        )
    ran, failed = get_results(results)
    assert ran > 0
    assert failed == 0
