"""A plain model of DAProf, step by step, with no events and no timing."""

from collections import defaultdict
from dataclasses import dataclass

from daprof_hdl.retire import Kind


@dataclass
class Active:
    key: tuple  # (index, discovered)
    depth: int
    extent: int
    outermost: bool
    counted: int
    iterations: int = 0
    cycles: int = 0
    self_cycles: int = 0


class LoopTable:
    """`rows` holds what the hardware sends, in order, when the link always has room."""

    def __init__(self, placed, config, *, mapped=True, discover=False):
        self.config, self.mapped = config, mapped
        self.stacks = defaultdict(list)
        self.sets = defaultdict(list)
        self.rows = []
        jump = None
        for step, place in placed:
            if not step["last"]:
                self.follow(step, place, jump)
            jumps = step["kind"] in (Kind.JUMP, Kind.COMPUTED_JUMP)
            jump = step if jumps and (discover or step["foreign"]) else None
        for context in sorted(self.stacks):
            while self.stacks[context]:
                self.end(self.stacks[context])
        self.rows += [row for number in sorted(self.sets) for row in self.sets[number]]

    def follow(self, step, place, jump):
        config, stack, depth = self.config, self.stacks[place["context"]], place["depth"]
        while stack and place["fresh"]:
            self.end(stack, cut=place["context"] < config.tasks)
        while stack and stack[-1].depth > depth:
            self.end(stack)

        def top():
            return stack[-1] if stack and stack[-1].depth == depth else None

        rank, header = step["mark"]["rank"], None
        if step["kind"] == Kind.INTERRUPT:
            pass
        elif rank:
            key, counts = (step["slot"], 0), step["retired"]
            header, extent = key if step["mark"]["header"] else None, rank
            while top() and (
                top().key[1]
                or top().extent > rank
                or (top().extent == rank and header and top().key != key)
            ):
                self.end(stack)
        elif jump:
            indices = 1 << config.code_bits - 1
            key, counts = ((step["pc"] >> 1) % indices, 1), 1
            while top() and top().key[1] and (key[0] - top().key[0]) % indices > top().extent:
                self.end(stack)
            extent = ((jump["pc"] >> 1) - (jump["target"] >> 1)) % (1 << config.pc_bits - 1)
            short = jump["kind"] == Kind.JUMP and extent < 1 << config.span_bits - 1
            header = key if short and not (top() and not top().key[1]) else None

        if header and not (top() and top().key == header):
            if len(stack) == config.loop_depth:
                self.end(stack, cut=True)
            outermost = self.is_outermost(header, stack)
            stack.append(Active(header, depth, extent, outermost, place["recording"]))
        if header:
            stack[-1].extent = max(stack[-1].extent, extent)
            stack[-1].iterations += counts * place["recording"]
        cycles = step["cycles"] * place["recording"]
        for active in stack:
            active.cycles += cycles
        if top():
            top().self_cycles += cycles

    def is_outermost(self, key, stack):
        """Discovered loops are told apart by their low bits, or beside a map not at all."""
        slots = 1 << self.config.slot_bits
        if self.mapped:
            return bool(key[1]) or all(active.key != key for active in stack)
        return all(active.key[0] % slots != key[0] % slots for active in stack)

    def end(self, stack, cut=False):
        config, active = self.config, stack.pop()
        if config.window and not active.cycles:
            return
        row = self.row_for(active.key)
        cut = cut or active.depth >= config.call_depth
        row["executions"] += active.counted
        row["iterations"] += active.iterations
        row["weight"] += active.cycles * active.outermost
        row["self_cycles"] += active.self_cycles * config.self_cycles
        row["cut"] |= cut
        row["clipped"] |= cut and active.outermost

    def row_for(self, key):
        ways = self.sets[key[0] % self.config.table_sets]
        for row in ways:
            if row["key"] == key:
                return row
        names = "executions iterations weight inherited self_cycles cut clipped successor evicted"
        row = dict.fromkeys(names.split(), 0) | {"key": key}
        if len(ways) < self.config.table_ways:
            ways.append(row)
        else:
            victim = min(ways, key=lambda held: held["weight"])
            row |= {"weight": victim["weight"], "inherited": victim["weight"], "successor": 1}
            ways[ways.index(victim)] = row
            self.rows.append(victim | {"evicted": 1})
        return row
