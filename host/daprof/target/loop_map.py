"""Chooses the loops that the hardware's map holds, and gives each of their marks a slot."""

import random
from collections import Counter
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from daprof.capture.contents import MappedLoops
from daprof.program.flow import Flow
from daprof.program.tables import Mark
from daprof.target.loop_choice import LoopChoice
from daprof_hdl.config import MAP_BANKS, Config
from daprof_hdl.loop_map import index_of, slot_layout, tag_of

_FULLEST = 0.96  # four-way cuckoo tables fill to about 0.97
_RETREAT = 0.98  # of the marks that did not fit
_MOVES = 2000  # for one mark, before the table counts as full


@dataclass(frozen=True)
class LoopMap:
    slots: dict[int, int]  # the bits of each slot that is not empty
    loops: MappedLoops
    jumps_marked: bool


def build_loop_map(flow: Flow, config: Config) -> LoopMap:
    """Holds all loops if it can, and otherwise those that are likeliest to be hot."""
    marks = partial(flow.marks, max_rank=(1 << config.level_bits) - 1)
    room = int(MAP_BANKS * config.map_slots * _FULLEST)
    every = chosen = marks()
    jumps = sum(mark.jump for mark in every)
    choice = cache(lambda: LoopChoice(flow, every))  # most programs fit, and need none
    whole, every_jump = True, True
    while len(chosen) > room or (placed := _place(chosen, config)) is None:
        room = min(room, int(len(chosen) * _RETREAT))
        # DAProf alone can do with false frames in functions whose loops it does not hold.
        every_jump = config.detailed and jumps <= room // 2
        loops = choice().within(room - jumps * every_jump)
        whole, chosen = len(loops) == len(flow.loops), marks(loops, every_jump=every_jump)

    layout = slot_layout(config)
    slots = {
        slot: layout.const(
            {
                "mark": {"rank": mark.rank, "header": mark.header, "jump": mark.jump},
                "tag": tag_of(config, mark.pc),
            }
        ).as_bits()
        for slot, mark in placed.items()
    }
    held = MappedLoops(
        headers={slot: mark.pc for slot, mark in placed.items() if mark.header},
        aliased=_aliased(flow, chosen, config),
        whole=whole,
    )
    return LoopMap(slots, held, every_jump)


def _place(marks: list[Mark], config: Config) -> dict[int, Mark] | None:
    """If it can, it gives no set of the table more loops than ways, so that none is evicted."""
    fits = sum(mark.header for mark in marks) <= config.table_sets * config.table_ways
    return (fits and _insert(marks, config, config.table_ways)) or _insert(
        marks, config, len(marks)
    )


def _insert(marks: list[Mark], config: Config, ways: int) -> dict[int, Mark] | None:
    """Cuckoo insertion by random walk, with at most `ways` headers in each set."""
    rng = random.Random(0)
    distinct = {mark.pc % (1 << config.code_bits) >> 1: mark for mark in marks}
    choices = {
        mark.pc: [b * config.map_slots + index_of(config, mark.pc, b) for b in range(MAP_BANKS)]
        for mark in distinct.values()
    }
    placed: dict[int, Mark] = {}
    headers: Counter[int] = Counter()  # in each set

    def crowds(mark: Mark, slot: int) -> bool:
        replaced = slot in placed and placed[slot].header
        return mark.header and headers[slot % config.table_sets] - replaced >= ways

    for homeless in distinct.values():
        for _ in range(_MOVES):
            slots = [slot for slot in choices[homeless.pc] if not crowds(homeless, slot)]
            if not slots:
                return None
            slot = rng.choice([slot for slot in slots if slot not in placed] or slots)
            evicted, placed[slot] = placed.get(slot), homeless
            headers[slot % config.table_sets] += homeless.header - bool(evicted and evicted.header)
            if evicted is None:
                break
            homeless = evicted
        else:
            return None
    return placed


def _aliased(flow: Flow, marks: list[Mark], config: Config) -> list[int]:
    """The headers in each function where the hardware may take an instruction for another."""
    rows = flow.instructions
    low = rows["pc"].astype(np.int64) % (1 << config.code_bits) >> 1
    values, counts = np.unique(low, return_counts=True)
    marked = [mark.pc % (1 << config.code_bits) >> 1 for mark in marks]
    functions = rows["function"][np.isin(low, np.intersect1d(values[counts > 1], marked))]
    loops = flow.loops[np.isin(flow.loops["function"], functions)]
    return rows["pc"][loops["header"]].tolist()
