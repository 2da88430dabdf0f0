"""Counts past 2**32, reached by loading the counters before the run."""

from dataclasses import replace

from amaranth.hdl import Fragment
from amaranth.sim import Simulator

from daprof_hdl.config import PRESETS
from daprof_hdl.packets import row_words
from daprof_hdl.profiler.profiler import Profiler
from daprof_hdl.registers import NUMBERS, Command
from tests.hdl.profiler.cases import decode, nest

CONFIG = replace(PRESETS["small"].table_only(), table_sets=1, table_ways=2, map_slots=16)
NEARLY = (1 << 32) - 5


def part(fragment, *names):
    for name in names:
        fragment = fragment.find_subfragment(name)
    return fragment


def record(cycles_before):
    """Runs a nest of two loops. Its rows, its clock and the total of cycles start nearly full."""
    profiler, case, sent = Profiler(CONFIG), nest(CONFIG), bytearray()
    top = Fragment.get(profiler, None)

    def memory(*names):
        return part(top, "loops", *names)._data

    async def tick(ctx):
        *_, valid, byte = await ctx.tick().sample(profiler.link.valid, profiler.link.payload)
        sent.extend([byte] * valid)

    async def write(ctx, number, value):
        ctx.set(profiler.writes.payload, {"number": number, "value": value})
        ctx.set(profiler.writes.valid, 1)
        await tick(ctx)
        ctx.set(profiler.writes.valid, 0)

    async def feed(ctx, cycles):
        for row in cycles:
            ctx.set(profiler.retire.as_value(), int.from_bytes(row.tobytes(), "little"))
            await tick(ctx)
        ctx.set(profiler.retire.active, 0)
        for _ in range(40):
            await tick(ctx)

    async def bench(ctx):
        ctx.set(profiler.link.ready, 1)
        for number, value in [*case.writes(CONFIG), (NUMBERS["command"], Command.ARM.value)]:
            await write(ctx, number, value)
        ctx.set(memory("engine", "clocks")[0], (1 << CONFIG.counter_bits) - 9)
        ctx.set(part(top, "totals").origins[0].cycles, cycles_before)
        await feed(ctx, case.cycles[:20])  # by now the inner loop has its row
        for number, word in enumerate(row_words(CONFIG)):
            if word != "inherited":
                count = memory("table", "rows", "words_0")[2 * number].count
                ctx.set(count, ctx.get(count) + NEARLY + 4)
        await feed(ctx, case.cycles[20:])
        await write(ctx, NUMBERS["command"], Command.FINISH.value)
        while not ctx.get(profiler.writes.ready):
            await tick(ctx)

    simulator = Simulator(top)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
    return decode(CONFIG, bytes(sent))


def test_counts_carry_past_32_bits():
    (inner, outer), summary = record(NEARLY)
    counts = [inner[word] - NEARLY - 4 for word in ("executions", "iterations", "weight")]
    assert counts == [4, 12, 24]
    assert outer["weight"] == 32  # its clock wrapped meanwhile
    assert (summary.cycles, summary.saturated) == (NEARLY + 34, 0)


def test_recording_stops_and_says_so_before_any_count_can_wrap():
    limit, room = 1 << CONFIG.counter_bits - 1, 25
    (_, outer), summary = record(limit - room)
    assert (summary.cycles, summary.instructions, summary.saturated) == (limit, room, 1)
    assert outer["weight"] == room - 1
