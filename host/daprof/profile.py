"""The profile: what the analyses fill in, and all that reports render.

Addresses have the Thumb bit clear, and shares run from 0 to 1. A figure or list that the capture
cannot give is None.
"""

from dataclasses import dataclass, field
from typing import Literal

Basis = Literal["trace", "table", "samples"]
GrowthModel = Literal["n", "n log n", "n^1.5", "n^2", "n^3"]


@dataclass(kw_only=True)
class TopDown:
    retiring: float
    bad_speculation: float
    frontend_bound: float
    backend_bound: float


@dataclass(kw_only=True)
class ErrorBars:
    """Half the width of the 95% interval around each of a row's sampled figures."""

    cycles: int | None
    self_cycles: int | None
    topdown: TopDown | None
    events: dict[str, int] | None = None


@dataclass(kw_only=True)
class Trips:
    """How many executions of a loop ran from `least` to `most` iterations."""

    least: int
    most: int
    executions: int


@dataclass(kw_only=True)
class Traffic:
    """A loop's data, inner loops and callees included, and recursion counted once."""

    bytes_read: int  # by every load
    bytes_written: int
    # The rest count distinct bytes within each execution, in whole cells.
    bytes_in: int  # read before they were written, summed over the executions
    bytes_out: int  # written, summed likewise
    working_set: int  # read or written, in the execution that touched most


@dataclass(kw_only=True)
class Summary:
    program: str
    instructions: int | None
    cycles: int | None
    exit_status: int | None
    ending: str | None  # exit, until, stuck, max_cycles, interrupted, link or fault
    complete: bool  # False after any loss or cut
    lost: int  # steps, rows, samples and packets that are known to be missing
    bytes: dict[str, int]  # on the link, by instrument
    gaps: list[str] = field(default_factory=list)  # each loss or cut, in words
    notes: list[str] = field(default_factory=list)  # what else a reader must know
    topdown: TopDown | None = None
    counters: dict[str, int] | None = None  # the PMU's, by event name
    samples: int | None = None
    sample_event: str | None = None  # sampled paths' shares are of this event
    cell_bytes: int | None = None  # the unit of `Growth` sizes


@dataclass(kw_only=True)
class Loop:
    function: str | None
    header: int
    file: str | None
    line: int | None
    parent: int | None  # the header of the loop around it in the same function
    executions: int | None
    iterations: int | None
    cycles: int | None
    self_cycles: int | None
    basis: Basis
    instructions: int | None = None  # callees and inner loops included, like `cycles`
    irreducible: bool = False
    polling: bool = False
    inexact: str | None = None  # why the figures may be off, and in which direction
    cycles_bound: int | None = None  # if inexact, the most that `cycles` can be
    topdown: TopDown | None = None  # shares of `self_cycles`
    error: ErrorBars | None = None
    events: dict[str, int] | None = None  # its own, by event name, as estimated from samples
    trips: list[Trips] | None = None
    traffic: Traffic | None = None


@dataclass(kw_only=True)
class Function:
    name: str
    address: int | None
    calls: int | None
    instructions: int | None  # its own
    cycles: int | None
    self_cycles: int | None
    basis: Basis
    topdown: TopDown | None = None  # shares of `self_cycles`
    error: ErrorBars | None = None
    events: dict[str, int] | None = None  # its own, by event name, as estimated from samples


@dataclass(kw_only=True)
class CallPath:
    stack: list[str]  # outermost first
    share: float  # of the time, spent in the innermost function itself
    ambiguous: bool
    basis: Basis
    context: str | None = None  # the name of its task or handler
    calls: int | None = None
    self_cycles: int | None = None


@dataclass(kw_only=True)
class Context:
    """A task, a handler, the idle time, or unknown code. Their cycles sum to the total."""

    name: str
    kind: Literal["task", "handler", "idle", "unknown"]
    entries: int | None
    instructions: int | None
    cycles: int | None


@dataclass(kw_only=True)
class Line:
    """A source line as it was reached: once for each chain of inlined calls that holds it."""

    file: str
    line: int
    function: str | None
    inlined: list[str]  # the functions inlined into `function` down to the line, outermost first
    instructions: int
    cycles: int | None


@dataclass(kw_only=True)
class Instruction:
    """With no address, all code that is not the ELF's. Samples give estimates."""

    address: int | None
    function: str
    executions: int | None
    cycles: int | None  # `executions` plus `stalls`
    stalls: dict[str, int] | None  # cycles by cause, where there are any
    basis: Basis
    events: int | None = None  # the sampled event's count, if that event is not cycles


@dataclass(kw_only=True)
class CallSite:
    """What `callee` cost, with its own callees, in the frames that one instruction pushed.

    Recursion counts at the outermost call, so the rows of a callee that are no `tail` sum to its
    `cycles`. A `tail` row tells again, at the jump, what is already counted at the frame's call.
    """

    address: int | None  # None at the root of a task or handler, and where the caller is unknown
    caller: str | None
    callee: str
    callee_address: int | None
    calls: int | None
    instructions: int | None
    cycles: int | None
    tail: bool
    basis: Basis
    events: int | None = None  # as in `Instruction`


@dataclass(kw_only=True)
class Block:
    address: int
    instructions: int  # its length
    executions: int
    cycles: int | None


@dataclass(kw_only=True)
class Edge:
    source: int  # the address of a block's last instruction
    target: int
    count: int


@dataclass(kw_only=True)
class SideExit:
    source: int
    target: int | None
    share: float  # of the entries into the trace


@dataclass(kw_only=True)
class HotTrace:
    head: int
    blocks: list[int]
    instructions: int
    share: float | None  # of all cycles; replayed when the capture has timing
    replayed: bool
    function: str | None  # of the head
    source: list[str]  # file:line along it, without repeats
    exits: list[SideExit]
    events: dict[str, float]  # its share of each performance event


@dataclass(kw_only=True)
class Spread:
    min: int
    mean: float
    max: int


@dataclass(kw_only=True)
class GrowthPoint:
    """The calls that read `size` cells. `min`, `mean` and `max` are their cycles."""

    size: int
    calls: int
    min: int
    mean: float
    max: int
    instructions: Spread


@dataclass(kw_only=True)
class Growth:
    """How a routine's cost, callees included, grows with the cells that a call reads."""

    function: str
    address: int | None
    stack: list[str] | None  # outermost first, if the row is for one calling context
    model: GrowthModel | None
    exponent: float | None  # of the power law
    confidence: float | None  # in `model` against the others
    bounded: bool | None  # whether the worst cost stays within a constant times `model`
    no_verdict: str | None  # why `model` is None
    projected: float | None  # cycles of a call at ten times the largest size
    fit: list[tuple[float, float]]  # size and cycles along the fitted curve; empty with no model
    points: list[GrowthPoint]  # by size


@dataclass(kw_only=True)
class Profile:
    """Each list is sorted by time, the most first; `growth` has the fastest growth first."""

    summary: Summary
    loops: list[Loop] | None = None
    functions: list[Function] | None = None
    paths: list[CallPath] | None = None
    contexts: list[Context] | None = None
    traces: list[HotTrace] | None = None
    lines: list[Line] | None = None
    instructions: list[Instruction] | None = None
    calls: list[CallSite] | None = None
    blocks: list[Block] | None = None
    edges: list[Edge] | None = None
    growth: list[Growth] | None = None
