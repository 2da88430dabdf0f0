"""How call frames become the names in a path, for the trace and for samples alike."""

import numpy as np
from numpy.typing import NDArray

from daprof.program.flow import Flow
from daprof_hdl.retire import Kind

UNKNOWN_NAME = "[unknown]"
FOLDED_NAME = "[folded]"


def function_names(flow: Flow) -> list[str]:
    """By index, with a last one for NONE."""
    return [function.name for function in flow.symbols.functions] + [UNKNOWN_NAME]


def is_runtime(name: str) -> bool:
    """Whether a name is reserved for the compiler's routines: division, soft float, veneers."""
    return name.startswith("__")


def local_calls(flow: Flow) -> NDArray[np.bool_]:
    """For each instruction, whether it is a direct call to no function's entry: to a stub, or to a
    subroutine such as soft float has. While the frame that it pushes runs the caller's own
    function, that is no recursion, and a path names the function once."""
    code = flow.instructions
    return (code["kind"] == Kind.CALL.value) & ~np.isin(code["target"], flow.functions["entry"])
