"""Builds and loads the Verilator model of the system."""

from ctypes import CDLL, c_bool, c_size_t, c_uint32, c_uint64, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

import daprof_hdl

from .model import load_model

_PROTOTYPES: dict[str, tuple[Any, list[Any]]] = {
    "soc_new": (c_void_p, [c_uint32]),
    "soc_delete": (None, [c_void_p]),
    "soc_add_stub": (None, [c_void_p, c_uint64, c_uint64, c_uint32, c_void_p, c_size_t]),
    "soc_add_region": (
        None,
        [c_void_p, c_uint64, c_uint64, c_uint32, c_uint32, c_bool, c_bool, c_void_p],
    ),
    "soc_add_accelerator": (None, [c_void_p, c_uint64, c_uint64, c_void_p, c_void_p]),
    "soc_debug": (c_uint32, [c_void_p, c_uint32, c_uint32, c_uint32]),
    "soc_debug_words": (None, [c_void_p, c_uint32, c_void_p, c_void_p, c_size_t]),
    "soc_post": (None, [c_void_p, c_uint32, c_uint32]),
    "soc_reason": (c_uint32, [c_void_p]),
    "soc_run": (c_size_t, [c_void_p, c_void_p, c_void_p, c_size_t]),
    "soc_tick": (None, [c_void_p]),
    "soc_console": (c_size_t, [c_void_p, c_void_p, c_size_t]),
}


@cache
def load_soc(instruction_cache: int, data_cache: int) -> CDLL:
    def design() -> Any:
        from daprof_hdl.soc.system import System
        from daprof_hdl.top_level import TopLevel

        return TopLevel(System(instruction_cache=instruction_cache, data_cache=data_cache))

    # Not the profiler's modules: a change to those leaves this model as it is.
    root = Path(daprof_hdl.__file__).parent
    sources = [*(root / "arm9").rglob("*.py"), *(root / "soc").rglob("*.py")]
    sources += [root / name for name in ("retire.py", "taps/arm9.py", "top_level.py")]
    model = load_model(
        "system",
        design=design,
        parameters=(instruction_cache, data_cache),
        sources=sorted(sources),
        harness=Path(__file__).with_name("soc_harness.cpp"),
        # Verilator's data-flow pass hoists the decoder's branches out of their conditions.
        flags=("-fno-dfg",),
    )
    for name, (result, arguments) in _PROTOTYPES.items():
        function = getattr(model, name)
        function.restype, function.argtypes = result, arguments
    return model
