import numpy as np
import pytest

from daprof.errors import DaprofError
from tests.host.program import corpus


def names(program):
    return [function.name for function in program.symbols.functions]


def test_assembly_routines_keep_their_names_and_labels_get_none():
    program = corpus.assemble(
        """_start: bl helper
        spin:   b spin
        helper: blx unsized
        .L12:   bx lr
        table:  .word 1
        .thumb
        .global alias, __unsized
        .thumb_func
        unsized: bx lr
        .type sized, %function
        sized:  nop
        inner:  bx lr
        .size sized, . - sized"""
    )
    assert names(program) == ["_start", "helper", "unsized", "sized"]
    flow = program.flow
    assert flow.instructions["function"][:7].tolist() == [0, 0, 1, 1, 2, 3, 3]
    odd = flow.instructions["pc"][6]
    assert program.symbols.describe(odd) == f"{odd:#x} in sized"
    assert program.symbols.address_of("unsized") % 2 == 0


@pytest.mark.parametrize("name", ["throws-thumb", "printf-thumb", "printf-arm", "matrix-arm"])
def test_all_that_runs_has_its_own_name(name):
    program = corpus.load(name)
    indices = np.unique(program.symbols.indices(corpus.run(name).pcs))
    assert indices.min() >= 0
    ran = [names(program)[index] for index in indices]
    assert [name for name in ran if name.startswith(("$", ".", "sub_", "_Z"))] == []


def test_cpp_names():
    symbols = corpus.load("throws-arm").symbols
    address = symbols.address_of("shapes::check(int)")
    assert symbols.address_of("_ZN6shapes5checkEi") == address
    assert symbols.function_at(address).name == "shapes::check(int)"
    with pytest.raises(DaprofError, match=r"ambiguous.*check\(int\).*check\(char\)"):
        symbols.address_of("shapes::check")
    with pytest.raises(DaprofError, match="Did you mean catches_inside"):
        symbols.address_of("catches_insde")


def test_a_stripped_program_names_functions_by_address():
    address = corpus.load("control-thumb-O2").symbols.address_of("two_switches")
    symbols = corpus.stripped("control-thumb-O2").symbols
    assert symbols.function_at(address + 9).name == f"sub_{address:x}"
    with pytest.raises(DaprofError, match="is stripped"):
        symbols.address_of("main")
