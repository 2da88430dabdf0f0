# amaranth: UnusedElaboratable=no
"""A user's Amaranth component on the system's bus, as a Verilator model of its own."""

import pkgutil
from ctypes import CDLL, c_void_p
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from .errors import SimulatorError
from .model import load_model


@dataclass(frozen=True)
class Accelerator:
    """`design()` has the ports `registers: In(SystemBus)`, which sees offsets from `base`, and
    `memory: Out(SystemBus)`, whose requests depend only on its own state."""

    base: int
    size: int
    design: type


def find_design(name: object) -> type:
    """The component for "module:Class". A ValueError says what is needed instead."""
    from amaranth.lib.wiring import Component

    try:
        design = pkgutil.resolve_name(str(name))
    except Exception as error:  # a user's module can raise anything
        raise ValueError(f'"module:Class" on PYTHONPATH, and import cleanly ({error})') from None
    if not (isinstance(design, type) and issubclass(design, Component)):
        raise ValueError("a subclass of Amaranth's wiring.Component")
    return design


@cache
def load_accelerator(design: type) -> CDLL:
    from amaranth.back import rtlil
    from amaranth.lib.wiring import In, Out, Signature

    from daprof_hdl.soc.bus import SystemBus
    from daprof_hdl.top_level import TopLevel

    def top() -> Any:
        return TopLevel(design())

    try:
        component = design()
        netlist = rtlil.convert(TopLevel(component), emit_src=False)
    except Exception as error:
        raise SimulatorError(f"Cannot elaborate {design.__name__}(): {error}") from None
    ports = Signature({"registers": In(SystemBus), "memory": Out(SystemBus)})
    if component.signature.members != ports.members:
        raise SimulatorError(
            f"{design.__name__} does not have an accelerator's ports.\n"
            "Give it only registers: In(SystemBus) and memory: Out(SystemBus)."
        )
    harness = Path(__file__).with_name("accelerator_harness.cpp")
    model = load_model("accelerator", design=top, parameters=netlist, sources=[], harness=harness)
    model.accelerator_new.restype = c_void_p
    return model
