"""A plain model of the exact profile, from a list of the instructions that ran.

It shares no code with the product, and works another way: each instruction is charged to every
loop and function that is open. Addresses in its results have the Thumb bit clear.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

from tests.models.natural_loops import Code


@dataclass
class LoopTruth:
    parent: int | None
    trips: list = field(default_factory=list)  # the iterations of each execution
    instructions: int = 0
    cycles: int = 0
    self_cycles: int = 0


@dataclass
class FunctionTruth:
    calls: int = 0
    instructions: int = 0
    cycles: int = 0
    self_cycles: int = 0


@dataclass
class Truth:
    loops: dict  # by header
    functions: dict  # by address
    paths: Counter  # own cycles, by tuple of functions


@dataclass
class Frame:
    return_address: int | None
    sp: int
    local: bool = False  # it runs a stub, which passes the call on
    function: int | None = None
    executions: dict = field(default_factory=dict)  # by header: an index into its trips


def true_profile(elf, *threads):
    """A thread is a task, or one run of a handler: (pc, sp afterwards, cycles) for each step."""
    seen = defaultdict(set)
    for steps in threads:
        for (pc, _, _), (following, _, _) in pairwise(steps):
            seen[pc].add(following)
    code = Code(elf, dict(seen))
    entries = {steps[0][0] for steps in threads} | set(filter(code.is_entry, seen))
    for pc in seen:
        if code.at(pc).kind == "call":
            entries |= seen[pc] - {code.at(pc).following}
    bodies = code.loops(entries)
    truth = Truth({}, defaultdict(FunctionTruth), Counter())
    for steps in threads:
        _follow(code, bodies, steps, truth)
    truth.loops = {header & ~1: loop for header, loop in truth.loops.items()}
    return truth


def _follow(code, bodies, steps, truth):
    loops, functions, paths = truth.loops, truth.functions, truth.paths
    stack, called = [Frame(None, 1 << 32)], True
    for (pc, sp, cycles), (target, *_) in pairwise([*steps, (None,)]):
        frame, function = stack[-1], code.function(pc)
        if (called and not code.is_stub(pc)) or (code.is_entry(pc) and function != frame.function):
            functions[function].calls += 1
        frame.function = function
        frame.executions = {h: n for h, n in frame.executions.items() if pc in bodies[h]}
        if pc in bodies:
            loop = loops.get(pc) or loops.setdefault(pc, LoopTruth(_parent(bodies, pc)))
            if pc not in frame.executions:
                frame.executions[pc] = len(loop.trips)
                loop.trips.append(0)
            loop.trips[frame.executions[pc]] += 1

        path = _path(stack)
        paths[path] += cycles
        functions[function].instructions += 1
        functions[function].self_cycles += cycles
        for caller in set(path):
            functions[caller].cycles += cycles
        for header in {header for frame in stack for header in frame.executions}:
            loops[header].instructions += 1
            loops[header].cycles += cycles
        if frame.executions:
            loops[min(frame.executions, key=lambda h: len(bodies[h]))].self_cycles += cycles

        if frame.local:
            frame.local, called = False, True
        elif target is not None:
            called = _transfer(code, stack, pc, sp, target)


def _path(stack):
    inner = (b.function for a, b in pairwise(stack) if not (b.local and a.function == b.function))
    return stack[0].function, *inner


def _parent(bodies, header):
    around = [other for other, body in bodies.items() if other != header and header in body]
    return min(around, key=lambda other: len(bodies[other])) & ~1 if around else None


def _transfer(code, stack, pc, sp, target):
    """Change the stack for the step from `pc` to `target`, and tell whether it is a call."""
    following, kind, conditional, _ = code.at(pc)
    if kind in (None, "jump") or (conditional and target == following):
        return False
    if kind == "call":
        stack.append(Frame(following, sp, code.is_stub(target)))
        return True
    if target == stack[-1].return_address and kind == "return":
        stack.pop()
    elif not code.is_entry(target) and code.function(target) != code.function(pc):
        # longjmp, a thrown exception, or a helper that returns past a table
        while len(stack) > 1 and stack[-1].sp <= sp:
            stack.pop()
    return False
