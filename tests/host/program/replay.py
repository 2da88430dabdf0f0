"""Follows loops along a path in two ways: by their definition, and by the hardware's rule."""

from collections import Counter

from daprof_hdl.retire import Kind

CALLS = (Kind.CALL.value, Kind.COMPUTED_CALL.value)
INDIRECT = (Kind.COMPUTED_JUMP.value, Kind.RETURN.value, Kind.POP.value)


def frames_along(flow, run):
    """(instruction, number of frames, whether its frame is new) for each instruction of a run."""
    rows = flow.instructions[["pc", "size", "kind", "jump"]].tolist()
    pcs, frames, new = run.pcs.tolist(), [], True  # frames hold (return address, sp)
    for index, sp, target in zip(
        flow.indices(pcs).tolist(), run.sps.tolist(), pcs[1:], strict=False
    ):
        yield index, len(frames), new
        pc, size, kind, jump = rows[index]
        new = False
        if target == pc + size:
            continue
        if kind in CALLS and not jump:
            frames.append((pc + size, sp))
            new = True
        elif kind in INDIRECT and frames:
            if target == frames[-1][0]:
                frames.pop()
            elif sp > frames[-1][1] or (sp == frames[-1][1] and kind == Kind.RETURN.value):
                while frames and frames[-1][1] <= sp:
                    frames.pop()


def _follow(steps, visit):
    """Counts (loop, what). `visit` updates a frame's list of loops, and names a header's loop."""
    counts, frames = Counter(), []
    for time, (index, depth, new) in enumerate(steps):
        while len(frames) > depth + 1 - new:
            for loop in frames.pop():
                counts[loop, "time"] += time
        if new:
            frames.append([])
        before = frames[-1]
        frames[-1], headed = visit(index, before)
        if headed is not None:
            counts[headed, "iterations"] += 1
        if frames[-1] != before:
            for loop in set(before) - set(frames[-1]):
                counts[loop, "time"] += time
            for loop in set(frames[-1]) - set(before):
                counts[loop, "time"] -= time
                counts[loop, "executions"] += 1
    return counts


def by_definition(flow, steps, chosen):
    parents, innermost = flow.loops["parent"].tolist(), flow.instructions["loop"].tolist()
    around = {-1: set()}
    for loop, parent in enumerate(parents):
        around[loop] = around[parent] | {loop}
    headers = {int(flow.loops["header"][loop]): loop for loop in chosen}

    def visit(index, active):
        active = [loop for loop in active if loop in around[innermost[index]]]
        headed = headers.get(index)
        return active if headed is None or headed in active else [*active, headed], headed

    return _follow(steps, visit)


def by_marks(flow, steps, marks):
    at = dict(zip(flow.indices([mark.pc for mark in marks]).tolist(), marks, strict=True))
    ranks = {mark.loop: mark.rank for mark in marks if mark.header}

    def visit(index, stack):
        if not (mark := at.get(index)):
            return stack, None
        stack = list(stack)
        while stack and ranks[stack[-1]] > mark.rank:
            stack.pop()
        if not mark.header:
            return stack, None
        if stack and ranks[stack[-1]] == mark.rank:
            stack.pop()
        return [*stack, mark.loop], mark.loop

    return _follow(steps, visit)
