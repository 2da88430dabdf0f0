"""Seeded retire streams of a made-up program, and the bits of layouts from plain values."""

import enum
import random

import numpy as np
from amaranth.lib import data

from daprof_hdl.retire import Access, Cause, Kind, Retire
from daprof_sim.records import WORDS

BASE = 0x8000
TASK_VARIABLE = 0x2_0000
_STALLS = (Cause.FETCH, Cause.DATA, Cause.INTERLOCK, Cause.MULTICYCLE)
_KINDS = {
    Kind.NONE: 30,
    Kind.JUMP: 10,
    Kind.CALL: 4,
    Kind.COMPUTED_CALL: 1,
    Kind.COMPUTED_JUMP: 1,
    Kind.RETURN: 2,
    Kind.POP: 3,
}


def pack(layout, values):
    """The bits of `layout` for a dict or list; absent fields are 0, and long values are cut."""
    layout, bits = data.Layout.cast(layout), 0
    for name, value in values.items() if isinstance(values, dict) else enumerate(values):
        field = layout[name]
        if isinstance(value, dict | list):
            value = pack(field.shape, value)
        elif isinstance(value, enum.Enum):
            value = value.value
        bits |= (int(value) & (1 << field.width) - 1) << field.offset
    return bits


def to_cycles(rows):
    """`Cycles` from dicts with the fields of `Retire`."""
    raw = b"".join(pack(Retire, {"active": 1} | row).to_bytes(4 * WORDS, "little") for row in rows)
    return np.frombuffer(raw, "<u4").reshape(-1, WORDS)


def random_cycles(seed, steps, *, length=96, stalls=0.3, interrupts=0.01, tasks=3, recursion=0.0):
    """A walk through `length` random instructions at BASE, with longjmps, traps and task switches.

    With `stalls` 0 there is a step in every cycle. `recursion` is the chance that a return is not
    taken. Task n stores n + 1 to TASK_VARIABLE, and has it as its thread id.
    """
    rng = random.Random(seed)
    kinds = rng.choices(list(_KINDS), list(_KINDS.values()), k=length)
    near = [min(length - 1, max(0, n + rng.randint(-8, 5))) for n in range(length)]
    targets = [
        n if k == Kind.JUMP else rng.randrange(length) for n, k in zip(near, kinds, strict=True)
    ]
    kinds[-1], targets[-1] = Kind.JUMP, 0
    biases = [rng.choice((0.1, 0.5, 0.9)) for _ in range(length - 1)] + [1]
    words = [rng.getrandbits(32) for _ in range(length)]

    def thread(sp):
        return {"at": rng.randrange(length), "sp": sp, "frames": []}

    threads = [thread(0x10_0000 + 0x8000 * n) for n in range(tasks)]
    task, name, handlers, rows = 0, 0, [], []
    for _ in range(steps):
        now = handlers[-1] if handlers else threads[task]
        at, frames = now["at"], now["frames"]
        kind, taken = kinds[at], kinds[at] != Kind.NONE and rng.random() < biases[at]
        row = {"valid": 1, "pc": BASE + 4 * at, "word": words[at], "task": name}
        if handlers and rng.random() < 0.1:
            kind, taken = Kind.RESUME, True
            handlers.pop()
            if not handlers and rng.random() < 0.5:
                task = rng.randrange(tasks)
                name = task + 1
                store = {"access": Access.WRITE, "address": TASK_VARIABLE, "stored": name}
                rows.append({"cause": Cause.DATA, "task": name} | store)
        elif len(handlers) < 2 and rng.random() < interrupts:
            kind, taken = rng.choice((Kind.INTERRUPT, Kind.TRAP)), True
            now["at"] = (at + (kind == Kind.TRAP)) % length
            handlers.append(thread(0x1F_0000 - 0x8000 * len(handlers)))
        elif kind in (Kind.RETURN, Kind.POP) and taken and frames and rng.random() >= recursion:
            del frames[rng.randint(1, len(frames)) if rng.random() < 0.05 else len(frames) :]
            now["at"], now["sp"] = frames.pop()
        elif kind in (Kind.NONE, Kind.RETURN, Kind.POP) or not taken:
            now["at"], taken = at + 1, False
            if frames and now["sp"] == frames[-1][1] and rng.random() < 0.7:
                now["sp"] -= 8
        else:
            if kind in (Kind.CALL, Kind.COMPUTED_CALL):
                frames.append((at + 1, now["sp"]))
            direct = kind in (Kind.JUMP, Kind.CALL)
            now["at"] = targets[at] if direct else rng.randrange(length)

        now = handlers[-1] if handlers else threads[task]
        row |= {"kind": kind, "taken": taken, "target": BASE + 4 * now["at"], "sp": now["sp"]}
        row["conditional"] = kind in _KINDS and kind != Kind.NONE and biases[at] < 1
        row["cause"] = Cause.FLUSH if kind == Kind.INTERRUPT else Cause.RETIRE
        if rng.random() < stalls:
            cause, cycles = rng.choice(_STALLS), rng.choice((1, 1, 2, 9))
            if rng.random() < 0.002:
                cause, cycles = Cause.IDLE, rng.randrange(2500)
            missed = {"fetch_miss": cause == Cause.FETCH, "data_miss": cause == Cause.DATA}
            stall = {"cause": cause, "task": name, "events": rng.getrandbits(4)}
            rows += [stall | missed] + [stall] * (cycles - 1)
            if rng.random() < 0.05:
                rows.append(row | {"active": 0})
        rows.append(row)
        if taken and stalls:
            rows += [{"cause": Cause.FLUSH, "task": name}] * 2
    return to_cycles(rows)
