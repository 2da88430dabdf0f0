"""Counts distinct cells by the timestamp method of Coppa, Demetrescu and Finocchi.

A cell is new to the scopes that opened after its last access. So the innermost scope gains one, and
the innermost that opened before that access loses one, which a binary search finds. A scope that
closes passes its counts to the one around it.
"""

import numpy as np
from numba import njit

from daprof.analysis.exact.state import Move, Records
from daprof.analysis.growth.state import CALLS, INPUT, LOOPS, PAGE_BITS, TOUCHED, WRITTEN, State
from daprof.decode.accesses import HOST_WRITE, READ, UNSEEN
from daprof.program.tables import NONE

DONE, NEEDS_ACCESSES, NEEDS_ROOM = range(3)
RUN, FRAME, FUNCTION, LOCAL, LOOP, POP, CALL, ABANDON = map(int, Move)
_PAGES = 1 << 32 - PAGE_BITS

_kernel = njit(cache=True, nogil=True, _nrt=False)
_part = njit(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)


@_kernel
def follow(s: State, moves: Records, accesses: Records) -> int:
    """Takes both in order of position, from the state's `next_move` and `next_access` on."""
    total = s.total[0]
    while total["next_move"] < len(moves):
        move = moves[total["next_move"]]
        for index in range(total["next_access"], len(accesses) + 1):
            total["next_access"] = index
            if index == len(accesses):
                return NEEDS_ACCESSES
            if accesses[index]["position"] > move["position"]:
                break
            if total["pages"] + 2 > len(s.cells):
                return NEEDS_ROOM
            _access(s, accesses[index])
        if not _move(s, move):
            return NEEDS_ROOM
        total["next_move"] += 1
    return DONE


@_kernel
def rehash(points: Records, larger: Records) -> None:
    for point in points:
        if point["calls"]:
            larger[_row(larger, point["subject"], point["size"])] = point


@_part
def _access(s: State, access: np.void) -> None:
    total, kind = s.total[0], access["kind"]
    if kind == UNSEEN:
        total["seen_from"] = max(total["seen_from"], access["position"] - 1 + access["size"])
        return
    c, bits, address = total["context"], total["cell_bits"], np.int64(access["address"])
    for number in range(address >> bits, (address + access["size"] - 1 >> bits) + 1):
        page, offset = number >> PAGE_BITS - bits & _PAGES - 1, number & s.cells.shape[1] - 1
        if kind == HOST_WRITE:
            for other in range(len(s.contexts)):
                cell = s.cells[s.directory[page, other], offset]
                cell["accessed"] = -abs(cell["accessed"])
            continue
        if not s.directory[page, c]:
            s.directory[page, c] = total["pages"]
            total["pages"] += 1
        _touch(s, c, s.cells[s.directory[page, c], offset], kind == READ)
    if kind != HOST_WRITE:
        s.contexts[c]["moved"][kind] += access["size"]


@_part
def _touch(s: State, c: int, cell: np.void, reads: bool) -> None:
    now, tops, last = s.total[0]["clock"], s.contexts[c]["tops"], cell["accessed"]
    if reads:
        _count(s.calls, c, tops[CALLS], INPUT, max(last, 0))
        _count(s.loops, c, tops[LOOPS], INPUT, max(last, 0))
    else:
        _count(s.loops, c, tops[LOOPS], WRITTEN, cell["written"])
        cell["written"] = now
    _count(s.loops, c, tops[LOOPS], TOUCHED, abs(last))
    cell["accessed"] = now


@_part
def _count(stacks: Records, c: int, top: int, kind: int, last: int) -> None:
    """One more cell for the scopes that opened after the time `last`."""
    if last >= stacks[c, top]["opened"]:
        return
    stacks[c, top]["cells"][kind] += 1
    low, high = 0, top
    while high - low > 1:
        middle = low + high >> 1
        if stacks[c, middle]["opened"] <= last:
            low = middle
        else:
            high = middle
    stacks[c, low]["cells"][kind] -= 1


@_part
def _move(s: State, move: np.void) -> bool:
    """Returns False if it needs more room, and must then be given again."""
    c, kind = np.int64(move["context"]), move["kind"]
    context = s.contexts[c]
    tops = context["tops"]
    if kind == RUN:
        s.total[0]["context"] = c
    elif kind == CALL:
        return _enter(s, c, move)
    elif kind == POP and move["index"] == NONE:
        while tops[CALLS] and s.calls[c, tops[CALLS]]["depth"] >= move["depth"]:
            if not _end_call(s, c, move):
                return False
    elif kind == ABANDON:
        tops[CALLS] = 0
    elif kind == LOOP and move["outermost"]:
        if tops[LOOPS] + 1 == s.loops.shape[1]:
            return False
        tops[LOOPS] += 1
        _begin(s, s.loops[c, tops[LOOPS]], move, context["moved"][0], context["moved"][1])
    elif kind == POP and move["outermost"]:
        _end_execution(s, c)
    return True


@_part
def _enter(s: State, c: int, move: np.void) -> bool:
    """A tail call nests in its caller. One to a function that is open in the frame goes on with
    that call, so that a cycle of tail calls does not grow the stack."""
    tops = s.contexts[c]["tops"]
    height = tops[CALLS]
    while height and s.calls[c, height]["depth"] == move["depth"]:
        if s.calls[c, height]["subject"] == move["index"]:
            while tops[CALLS] > height and _end_call(s, c, move):
                pass
            return tops[CALLS] == height
        height -= 1
    if tops[CALLS] + 1 == s.calls.shape[1]:
        return False
    tops[CALLS] += 1
    _begin(s, s.calls[c, tops[CALLS]], move, move["cycles"], move["instructions"])
    return True


@_part
def _begin(s: State, scope: np.void, move: np.void, first: int, second: int) -> None:
    s.total[0]["clock"] += 1
    scope["opened"], scope["position"] = s.total[0]["clock"], move["position"]
    scope["subject"], scope["node"] = move["index"], move["node"]
    scope["depth"] = move["depth"]
    scope["costs"][0], scope["costs"][1] = first, second
    for kind in range(3):
        scope["cells"][kind] = 0


@_part
def _end_call(s: State, c: int, move: np.void) -> bool:
    total, tops = s.total[0], s.contexts[c]["tops"]
    if 2 * total["points"] >= len(s.points):
        return False
    call = s.calls[c, tops[CALLS]]
    tops[CALLS] -= 1
    size = call["cells"][INPUT]
    s.calls[c, tops[CALLS]]["cells"][INPUT] += size
    if call["position"] < max(total["seen_from"], move["seen_from"]):
        return True

    subject = np.int64(call["node"] if total["by_context"] else call["subject"])
    point = s.points[_row(s.points, subject, size)]
    for unit, now in enumerate((move["cycles"], move["instructions"])):
        cost = now - call["costs"][unit]
        point["least"][unit] = min(point["least"][unit], cost) if point["calls"] else cost
        point["most"][unit] = max(point["most"][unit], cost)
        point["sum"][unit] += cost
    total["points"] += not point["calls"]
    point["subject"], point["size"] = subject, size
    point["calls"] += 1
    return True


@_part
def _end_execution(s: State, c: int) -> None:
    context = s.contexts[c]
    scope = s.loops[c, context["tops"][LOOPS]]
    context["tops"][LOOPS] -= 1
    outer, traffic = s.loops[c, context["tops"][LOOPS]], s.traffic[scope["subject"]]
    for kind in range(3):
        cells, before = scope["cells"][kind], traffic["cells"][kind]
        outer["cells"][kind] += cells
        traffic["cells"][kind] = max(before, cells) if kind == TOUCHED else before + cells
    for kind in range(2):
        traffic["moved"][kind] += context["moved"][kind] - scope["costs"][kind]


@_part
def _row(points: Records, subject: int, size: int) -> int:
    """Where the point is, or else belongs."""
    row = (subject * 0x3C6EF372FE94F82B + size * 0x1E3779B97F4A7C15) >> 32 & len(points) - 1
    while points[row]["calls"] and (
        points[row]["size"] != size or points[row]["subject"] != subject
    ):
        row = row + 1 & len(points) - 1
    return row
