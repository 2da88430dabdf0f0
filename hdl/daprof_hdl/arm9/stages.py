"""What passes from each pipeline stage to the next.

The decode stage splits an instruction into micro-operations, one for each cycle. A stage holds
either one of these or a bubble, which remembers its cause until it reaches the sideband.
"""

from amaranth import Const, Value
from amaranth.lib import data, enum, wiring
from amaranth.lib.wiring import Out

from ..retire import Access, Cause
from .isa import PC, Opcode, Psr, Shift, Size, Vector

NO_REGISTER = PC  # as a destination: the pc is not in the register file


class Slot(data.Struct):
    active: 1
    valid: 1  # not a bubble
    cause: Cause  # of a bubble
    first: 1  # micro-operation of its instruction
    last: 1
    short: 1
    jumped: 1
    exception: Vector


def bubble(cause: Value) -> Const:
    return Slot.const({"active": 1, "cause": cause})


class Result(enum.Enum, shape=3):
    ALU = 0
    LINK = 1
    LEADING_ZEROS = 2
    STATUS = 3
    COPROCESSOR = 4


class Jump(enum.Enum, shape=3):
    NONE = 0
    PLAIN = 1  # to the ALU's output, in the same state
    EXCHANGE = 2  # bit 0 chooses the state
    RESUME = 3  # the SPSR chooses it, and becomes the CPSR
    LOAD = 4  # as EXCHANGE, to the loaded word
    LOAD_RESUME = 5


class Addressing(enum.Enum, shape=2):
    BASE = 0  # operand a
    INDEXED = 1  # the ALU's output
    NEXT = 2  # the word after the previous micro-operation's


class Transfer(data.Struct):
    """A load or store."""

    access: Access
    size: Size
    signed: 1
    addressing: Addressing
    aligned: 1  # an unaligned address does not rotate the word
    undo: 1  # write the result only on an abort: it restores a register that was loaded


class Factors(enum.Enum, shape=3):
    NONE = 0
    SIGNED = 1
    UNSIGNED = 2
    HALVES = 3
    WORD_BY_HALF = 4
    SATURATING = 5  # no product: QADD and its kin share the multiplier's adder


class Part(enum.Enum, shape=2):
    ONLY = 0
    LOW = 1
    HIGH = 2


class Multiply(data.Struct):
    factors: Factors
    part: Part
    accumulate: 1
    sets_flags: 1


class Control(data.Struct):
    """What the execute stage does with operands a, b and c."""

    condition: 4
    idle: 1  # only test the condition
    opcode: Opcode
    shift: Shift  # of b
    amount: 6
    shift_by_c: 1
    sets_flags: 1
    result: Result
    jump: Jump
    writes_status: 1
    writes_coprocessor: 1
    transfer: Transfer  # a store writes c
    multiply: Multiply  # a * b + c


class Load(data.Struct):
    """How the write-back stage treats the late value."""

    size: Size
    signed: 1
    offset: 2
    jumps: 1
    resumes: 1


WHOLE_WORD = Load.const({"size": Size.WORD})


def _boundary(**fields: object) -> wiring.Signature:
    # `fetch_miss` is apart from the slot because it outlives a kill. Bit 0 of `pc` marks Thumb.
    shapes = {"slot": Slot, "fetch_miss": 1, "pc": 32, "word": 32, **fields}
    return wiring.Signature(
        {
            name: Out(shape, init=NO_REGISTER) if name in ("early", "late") else Out(shape)
            for name, shape in shapes.items()
        }
    )


# A micro-operation writes up to two registers: `early` gets the execute stage's result, and `late`
# a loaded value or a product.
Fetched = _boundary(instruction=32)  # in its ARM form
Issued = _boundary(control=Control, a=32, b=32, c=32, early=5, late=5)
Computed = _boundary(
    next_pc=32, early=5, result=32, late=5, stored=32, accesses=1, undo=1, load=Load
)
Completed = _boundary(next_pc=32, early=5, result=32, late=5, value=32, load=Load, status=Psr)
