"""The retire bus: what a core did in one clock cycle, in terms that know no instruction set.

A *step* is an instruction that retires or an interrupt that is taken. Every active cycle belongs
to one step: `FLUSH` cycles directly follow the step that caused them, and all other stalls come
before the step that they hold up.
"""

from amaranth.lib import data, enum

USER_EVENTS = 4


class Kind(enum.Enum, shape=4):
    """How a step moves the pc. An instruction whose condition fails keeps its kind."""

    NONE = 0
    JUMP = 1  # to an address given by the instruction
    CALL = 2  # the same, and links
    COMPUTED_JUMP = 3  # to an address from a register or memory, unless a kind below fits
    COMPUTED_CALL = 4  # the same, and links; also a computed jump right after `mov lr, pc`
    RETURN = 5  # to the link register: `bx lr`, `mov pc, lr`
    POP = 6  # to an address loaded from the stack: `pop {pc}`, `ldr pc, [sp], #4`
    RESUME = 7  # returns from an exception
    TRAP = 8  # the instruction retires and enters a handler: a system call
    INTERRUPT = 9  # a handler is entered in place of the instruction at pc: IRQ, abort, undefined


class Cause(enum.Enum, shape=3):
    """What a cycle was spent on."""

    RETIRE = 0  # an instruction retires
    FLUSH = 1  # refilling the pipeline after a transfer; also the cycle of an INTERRUPT step
    FETCH = 2  # waiting for the instruction
    DATA = 3  # waiting for a load or store
    INTERLOCK = 4  # waiting for an operand
    MULTICYCLE = 5  # the further cycles of a long instruction
    IDLE = 6  # waiting for an interrupt


class Access(enum.Enum, shape=2):
    NONE = 0
    READ = 1
    WRITE = 2


class Retire(data.Struct):
    """One cycle of the bus. Bit 0 of `pc` and `target` is the tap's: on ARM it marks Thumb."""

    # These hold when `valid` does.
    pc: 32
    target: 32  # the pc of the next step, unless that is an interrupt; pc + length if not taken
    sp: 32  # after the step
    word: 32  # the instruction's bytes, little-endian and zero-extended
    # These hold when `access` is not NONE: one access a cycle, no later than its step.
    address: 32
    stored: 32  # the value written, in the low bits
    task: 32  # the core's thread id register

    active: 1  # the core ran in this cycle; when 0, nothing else counts
    valid: 1  # a step ends: `cause` is RETIRE, or `kind` is INTERRUPT
    short: 1  # two bytes long, not four
    conditional: 1  # the transfer depends on a condition
    taken: 1  # the transfer happens; 0 for kind NONE
    kind: Kind
    cause: Cause
    access: Access
    size: 2  # log2 of the access's bytes
    fetch_miss: 1  # once for each instruction-cache miss, in a cycle of the step held up
    data_miss: 1  # once for each data-cache miss, likewise
    events: USER_EVENTS  # the user's own signals, counted in each cycle that they are 1
