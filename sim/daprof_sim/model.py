"""Compiles a design and its C++ harness into a shared library, cached by their sources."""

import ctypes
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import daprof_hdl
from daprof_hdl.cache import build_once, cache_root

from .errors import SimulatorError
from .tools import VERILATOR

_FLAGS = (
    *("--cc", "--exe", "--build", "-j", "0", "-O3", "--top-module", "top", "-o", "model.so"),
    *("--x-assign", "fast", "--x-initial", "0", "--no-assert", "--no-timing"),
    *("-Wno-fatal", "-Wno-lint", "-Wno-style"),
    *("-CFLAGS", "-fPIC -fno-semantic-interposition -fno-stack-protector"),
    # A library that brings its own C++ runtime loads into any Python.
    *("-LDFLAGS", "-shared -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL,-Bsymbolic"),
    *("-MAKEFLAGS", "OPT_FAST=-O2 OPT_GLOBAL=-O1"),
)
# Memories start as zeros anyway, and a line for each word would take most of the build's time.
_ZERO_FILL = re.compile(r"initial begin\n(?: +\S+ ?\[\d+\] = \d+'h0+;\n)++ +end\n")
# Yosys gives a struct's constant field an `always @*` of its own, which reads nothing and so
# never runs.
_CONSTANT = re.compile(r"always @\*\n +(.* = \d+'h[0-9a-f]+;\n)")


def to_verilog(design: Any, name: str = "top") -> str:
    from amaranth.back import verilog

    return _CONSTANT.sub(r"initial \1", verilog.convert(design, name=name, emit_src=False))


def gateware_sources(*parts: str) -> list[Path]:
    """The modules at the top of `daprof_hdl` and in the named subpackages."""
    root = Path(daprof_hdl.__file__).parent
    return sorted([*root.glob("*.py"), *(f for p in parts for f in (root / p).rglob("*.py"))])


def load_model(
    name: str,
    *,
    design: Callable[[], Any],
    parameters: object,
    sources: Iterable[Path],
    harness: Path,
    flags: Sequence[str] = (),
    both_edges: bool = False,
) -> ctypes.CDLL:
    """Load the model of `design()`, whose class is `Vtop` to the harness.

    `repr(parameters)` and the text of `sources` must determine the design: a cached model is
    found by them, with no elaboration. With `both_edges` each change of the clock is a cycle,
    which saves the harness an evaluation.
    """
    key = hashlib.sha256(
        repr(
            (parameters, _FLAGS, flags, both_edges, version("amaranth"), platform.machine())
        ).encode()
    )
    for source in (*sources, harness):
        key.update(source.read_bytes())

    def build(folder: Path) -> None:
        environment = {**os.environ, "PATH": VERILATOR.search_path(), "MAKEFLAGS": ""}
        print(f"daprof: building the {name} model (once)", file=sys.stderr)
        text = _ZERO_FILL.sub("", to_verilog(design()))
        (folder / "top.v").write_text(text.replace("@(posedge ", "@(edge ") if both_edges else text)
        shutil.copyfile(harness, folder / "harness.cpp")
        log = folder / "build.log"
        with log.open("w") as output:
            command = ["verilator", *_FLAGS, *flags, "top.v", "harness.cpp"]
            done = subprocess.run(
                command, cwd=folder, env=environment, stdout=output, stderr=output
            )
        if done.returncode:
            raise SimulatorError(f"Verilator could not build the {name} model.\nSee {log}")
        (folder / "obj_dir" / "model.so").rename(folder / "model.so")
        shutil.rmtree(folder / "obj_dir")

    folder = build_once(cache_root() / "models" / f"{name}-{key.hexdigest()[:16]}", build)
    return ctypes.CDLL(str(folder / "model.so"))
