"""The profile: what the analyses fill in, and all that reports render.

Addresses have the Thumb bit clear, and shares run from 0 to 1. A figure or list that the capture
cannot give is None.
"""

from dataclasses import dataclass, field
from typing import Literal

Basis = Literal["trace", "table", "samples"]


@dataclass(kw_only=True)
class TopDown:
    retiring: float
    bad_speculation: float
    frontend_bound: float
    backend_bound: float


@dataclass(kw_only=True)
class Summary:
    program: str
    instructions: int | None
    cycles: int | None
    exit_status: int | None
    ending: str | None  # exit, until, stuck, max_cycles, interrupted or fault
    complete: bool  # False after any loss or cut
    lost: int  # steps, rows, samples and packets that are known to be missing
    bytes: dict[str, int]  # on the link, by instrument
    gaps: list[str] = field(default_factory=list)  # each loss or cut, in words
    notes: list[str] = field(default_factory=list)  # what else a reader must know
    topdown: TopDown | None = None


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


@dataclass(kw_only=True)
class CallPath:
    stack: list[str]  # outermost first
    share: float  # of the time, spent in the innermost function itself
    ambiguous: bool
    basis: Basis


@dataclass(kw_only=True)
class Profile:
    """Each list is sorted by time, the most first."""

    summary: Summary
    loops: list[Loop] | None = None
    functions: list[Function] | None = None
    paths: list[CallPath] | None = None
