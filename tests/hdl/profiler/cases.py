"""Retire streams for the profiler, each with its set-up and the check of what comes out."""

import random
from dataclasses import dataclass

from daprof.capture.packets import read_packets
from daprof_hdl.config import MAP_BANKS
from daprof_hdl.loop_map import index_of, slot_layout, tag_of
from daprof_hdl.packets import (
    PacketKind,
    key_layout,
    row_words,
    size_in_bytes,
    summary_layout,
    word_layout,
)
from daprof_hdl.registers import MAP_BASE, NUMBERS, CodeStart, Control, WindowMode
from daprof_hdl.retire import Cause, Kind
from tests.models.loop_table import LoopTable
from tests.models.pipeline import Setup, placed_steps
from tests.support.streams import BASE, TASK_VARIABLE, pack, random_cycles, to_cycles


@dataclass
class Case:
    cycles: object
    setup: Setup
    discover: bool = False
    lossless: bool = True
    expected: dict | None = None  # header: (executions, iterations, cycles), worked out apart

    def writes(self, config):
        setup = self.setup
        control = {"loops": 1, "mapped": setup.mapped, "task_source": setup.task_source}
        control |= {"discover": self.discover, "lossless": self.lossless}
        control["jumps_marked"] = setup.mapped
        mode = {"start": setup.start is not None, "stop": setup.stop is not None}
        values = {
            "control": pack(Control, control),
            "task_variable": setup.task_variable,
            "window_mode": pack(WindowMode, mode),
            "window_start": setup.start or 0,
            "window_stop": setup.stop or 0,
            "window_skip": setup.skip,
            "window_count": setup.count,
        }
        for n, (start, end, constant) in enumerate(setup.code):
            values[f"code_start_{n}"] = pack(CodeStart, {"constant": constant, "word": start >> 2})
            values[f"code_end_{n}"] = end
        return [(NUMBERS[name], value) for name, value in values.items()] + [
            (MAP_BASE + slot, pack(slot_layout(config), {"mark": mark, "tag": tag_of(config, pc)}))
            for pc, (slot, mark) in setup.marks.items()
        ]

    def check(self, config, received):
        """Returns the rows, once they and the summary equal the model's."""
        rows, summary = decode(config, received)
        placed = placed_steps(self.cycles, config, self.setup)
        recorded = [step for step, place in placed if place["recording"]]
        assert (summary.lost_steps, summary.lost_rows) == (0, 0)
        assert summary.cycles == sum(step["cycles"] for step in recorded)
        assert summary.instructions == sum(step["retired"] for step in recorded)
        model = LoopTable(placed, config, mapped=self.setup.mapped, discover=self.discover)
        assert rows == model.rows
        if self.expected:
            keys = {(slot, 0): pc for pc, (slot, _) in self.setup.marks.items()}
            assert self.expected == {
                keys.get(r["key"], 2 * r["key"][0]): (r["executions"], r["iterations"], r["weight"])
                for r in rows
            }
        return rows


def decode(config, received):
    *packets, last = read_packets([received])
    assert last.kind == PacketKind.SUMMARY
    assert sum(packet.link_bytes for packet in (*packets, last)) == len(received)
    assert not any(packet.missing for packet in (*packets, last))
    rows, size = [], size_in_bytes(word_layout(config))
    for packet in packets:
        pieces = [packet.payload[at : at + size] for at in range(0, len(packet.payload), size)]
        head, *words = (word_layout(config).from_bits(int.from_bytes(p, "little")) for p in pieces)
        key = key_layout(config).from_bits(head.count % (1 << config.code_bits))
        words = dict(zip(row_words(config), words, strict=True))
        flags = {"cut": "executions", "clipped": "iterations", "successor": "inherited"}
        rows.append(
            {"key": (key.index, key.discovered), "evicted": head.flag, "self_cycles": 0}
            | {name: word.count for name, word in words.items()}
            | {flag: words[name].flag for flag, name in flags.items()}
        )
    return rows, summary_layout(config).from_bits(int.from_bytes(last.payload, "little"))


def place_marks(config, marks):
    """Setup.marks from {pc: (rank, header)}; a mark that finds no free slot is left out."""
    placed, taken = {}, set()
    for pc, (rank, header, *jump) in marks.items():
        slots = [b * config.map_slots + index_of(config, pc, b) for b in range(MAP_BANKS)]
        if free := [slot for slot in slots if slot not in taken]:
            taken.add(free[0])
            placed[pc] = free[0], {"rank": rank, "header": header, "jump": int(any(jump))}
    return placed


def random_case(config, seed, steps, *, marked=0.3, discover=True, walk=None, **setup):
    rng = random.Random(seed)
    marks = {
        BASE + 4 * n: (rng.randint(1, 4), int(rng.random() < 0.6), rng.random() < 0.1)
        for n in range(96)
        if rng.random() < marked
    }
    setup = Setup(place_marks(config, marks), mapped=bool(marks), **setup)
    setup.task_variable = TASK_VARIABLE
    return Case(random_cycles(seed, steps, **(walk or {})), setup, discover)


def path(*visits):
    """Cycles for (pc, sp, kind) visits, each one cycle long. A bare pc keeps sp, and may jump."""
    sp, full = 0x1_0000, []
    for visit in visits:
        pc, sp, kind = visit if isinstance(visit, tuple) else (visit, sp, None)
        full.append((pc, sp, kind))
    rows = []
    for (pc, sp, kind), (target, *_) in zip(full, [*full[1:], (full[-1][0] + 4,)], strict=True):
        kind = kind or (Kind.NONE if target == pc + 4 else Kind.JUMP)
        cause = Cause.FLUSH if kind == Kind.INTERRUPT else Cause.RETIRE
        row = {"valid": 1, "pc": pc, "target": target, "sp": sp, "kind": kind, "cause": cause}
        rows.append(row | {"taken": kind != Kind.NONE})
    return to_cycles(rows)


def mapped(config, marks, visits, expected):
    return Case(path(*visits), Setup(place_marks(config, marks)), lossless=False, expected=expected)


def nest(config):
    inner = [0x108, 0x10C] * 3
    visits = [0x100, *[0x104, *inner, 0x110] * 4, 0x114]
    marks = {0x104: (2, 1), 0x108: (3, 1), 0x110: (2, 0), 0x114: (1, 0)}
    return mapped(config, marks, visits, {0x104: (1, 4, 32), 0x108: (4, 12, 24)})


def branch_to_itself(config):
    """An event in every cycle, for longer than any queue."""
    return mapped(config, {0x104: (2, 1)}, [0x100, *[0x104] * 300], {0x104: (1, 300, 300)})


def left_by_return(config):
    call = [
        (0x100, 0x1_0000, Kind.CALL),
        0x200,
        0x204,
        0x200,
        (0x204, 0x1_0000, Kind.RETURN),
        0x104,
    ]
    return mapped(config, {0x200: (2, 1)}, call * 2, {0x200: (2, 4, 8)})


def recursion(config):
    visits = [
        *[(0x100, 0x1_0000, Kind.CALL), 0x200, (0x204, 0xFFF0, Kind.CALL)],
        *[0x200, (0x20C, 0xFFF0, Kind.POP), 0x208, 0x200, (0x20C, 0x1_0000, Kind.POP), 0x104],
    ]
    return mapped(config, {0x200: (2, 1)}, visits, {0x200: (2, 3, 7)})


def longjmp(config):
    visits = [
        *[(0x100, 0x1_0000, Kind.CALL), 0x200, (0x204, 0xFFF0, Kind.CALL), 0x300, 0x304, 0x300],
        *[(0x308, 0x1_0000, Kind.COMPUTED_JUMP), 0x0F0, 0x0F4],
    ]
    return mapped(
        config, {0x200: (2, 1), 0x300: (2, 1)}, visits, {0x200: (1, 1, 6), 0x300: (1, 2, 4)}
    )


def interrupt(config):
    """The handler runs the same loop, and its time is not the task's."""
    handler = [(0x104, 0x3_0000, Kind.INTERRUPT), 0x18, 0x104, 0x10C, (0x1C, 0x1_0000, Kind.RESUME)]
    visits = [0x100, 0x104, 0x108, *handler, 0x104, 0x108, 0x10C]
    return mapped(config, {0x104: (2, 1), 0x10C: (1, 0)}, visits, {0x104: (2, 3, 5)})


def switch_in_a_call(config):
    """Two tasks run one loop, and yield by a call that ends in a return from an exception."""

    def turn(sp, other):
        return [
            (0x104, sp, None),
            (0x108, sp, Kind.CALL),
            (0x200, other, None),
            (0x204, other, Kind.RESUME),
        ]

    a, b = 0x1_0000, 0x2_0000
    again = [(0x10C, a, None), *turn(a, b), (0x10C, b, None), *turn(b, a)]
    expected = {0x104: (2, 6, 28) if config.tasks > 1 else (6, 6, 24)}
    return mapped(config, {0x104: (2, 1)}, [*turn(a, b), *turn(b, a), *again * 2], expected)


def discovery(config):
    """With no map, a loop is seen from its first backward branch on."""
    visits = [0x100, *[0x104, 0x108] * 5, 0x104, 0x200, 0x204]
    return Case(path(*visits), Setup(mapped=False), True, False, {0x104: (1, 5, 9)})


DIRECTED = {
    case.__name__: case
    for case in (
        nest,
        branch_to_itself,
        left_by_return,
        recursion,
        longjmp,
        interrupt,
        switch_in_a_call,
        discovery,
    )
}
