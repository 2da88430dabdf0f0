"""Looks up each pc in the loop map."""

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ..config import MAP_BANKS, Config
from ..loop_map import index_of, slot_layout, tag_of
from ..steps import mark_layout
from .one_hot import select


class Marks(wiring.Component):
    """Gives the `mark` and `slot` of `pc`, which becomes `next_pc` when it `moves`."""

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "moves": In(1),
                "next_pc": In(config.code_bits),
                "pc": In(config.code_bits),
                "mark": Out(mark_layout(config)),
                "slot": Out(config.slot_bits),
                "store": In(1),
                "store_slot": In(config.slot_bits),
                "store_value": In(slot_layout(config)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self._config
        hits, marks, slots = [], [], []
        for bank in range(MAP_BANKS):
            memory = Memory(
                shape=slot_layout(config), depth=config.map_slots, init=[], attrs={"no_rw_check": 1}
            )
            m.submodules[f"bank_{bank}"] = memory
            write, read = memory.write_port(), memory.read_port()
            hit, index = Signal(name=f"hit_{bank}"), Signal.like(read.addr, name=f"index_{bank}")
            with m.If(self.moves):
                m.d.sync += index.eq(read.addr)
            m.d.comb += [
                write.addr.eq(self.store_slot),
                write.data.eq(self.store_value),
                write.en.eq(self.store & (self.store_slot[len(write.addr) :] == bank)),
                read.addr.eq(index_of(config, self.next_pc, bank)),
                read.en.eq(self.moves),
                hit.eq((read.data.tag == tag_of(config, self.pc)) & read.data.mark.rank.any()),
            ]
            hits.append(hit)
            marks.append(read.data.mark)
            slots.append(bank * config.map_slots | index)
        m.d.comb += [self.mark.eq(select(hits, marks)), self.slot.eq(select(hits, slots))]
        return m
