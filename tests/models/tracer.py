"""A plain model of the tracer."""

import copy
from collections import defaultdict
from types import SimpleNamespace

from daprof_hdl import trace
from daprof_hdl.retire import Cause, Kind
from daprof_hdl.steps import STALLS


class Bits:
    """The bits of one packet."""

    def __init__(self):
        self.bits = []
        self.levels = defaultdict(lambda: trace.FIRST_LEVEL)

    def put(self, value, code):
        self.bits += [value >> n & 1 for n in range(code.order)]
        rest = value >> code.order
        if code.open:
            self.bits.append(int(rest > 0))
            for n in range(rest.bit_length() - 1):
                self.bits += [1, rest >> n & 1]
            self.bits += [0] * (rest > 0)

    def adapt(self, value, name):
        order = self.levels[name] >> trace.LEVEL_SHIFT
        self.put(value, trace.Code(order, True))
        level = self.levels[name] + (value >> order).bit_length() - 1
        self.levels[name] = min(max(level, 0), trace.TOP_LEVEL)

    def bytes(self):
        number = int("".join(map(str, reversed(self.bits))), 2)
        return number.to_bytes(-(-len(self.bits) // 8), "little")


def overflowed(payload):
    return trace.Start.from_bits(int.from_bytes(payload[:2], "little")).overflow


def counts(sync):
    return int.from_bytes(sync[2:8], "little"), int.from_bytes(sync[8:14], "little")


class Tracer:
    """When it overflows depends on cycles, which it does not model: it drops just those steps
    that the payloads `observed` leave out."""

    def __init__(self, config, timing, periods, observed):
        self.config, self.timing, self.periods = config, timing, periods
        self.observed, self.dropping, self.dropped = observed, False, False
        self.payloads = []
        self.packet = None
        self.frames = defaultdict(int)
        self.instructions = self.cycles = 0
        self.age = periods.sync_steps
        self.fresh = self.resumed = self.lost = False
        self.context = self.foreign = self.expected = None

    def take(self, step, place):
        self.fresh = bool(place.recording and (self.fresh or place.fresh))
        self.lost = bool(place.recording and (self.lost or step.gap))
        if not place.recording:
            self.resumed = True
        else:
            if step.retired or Kind(step.kind) is Kind.INTERRUPT or self.timing:
                self.follow_overflow()
                if not self.dropping:
                    self.trace(step, place)
                self.fresh = self.resumed = self.lost = False
            self.instructions += step.retired
            self.cycles += step.cycles
        if place.call:
            self.frames[place.context, place.floor] = step.pc + (2 if step.short else 4)

    def follow_overflow(self):
        number = len(self.payloads)
        if self.packet and any(map(overflowed, self.observed[number + 1 : number + 2])):
            trial = copy.copy(self)
            trial.packet, trial.payloads = copy.deepcopy(self.packet), []
            trial.close()
            if trial.payloads == [self.observed[number]]:
                self.close()
                self.dropping = self.dropped = True
        elif self.dropping and counts(self.observed[number]) == (self.instructions, self.cycles):
            self.dropping = False
            self.age = self.periods.sync_steps

    def finish(self):
        self.close()
        self.open(sync=1, end=1)
        self.packet.put(0, trace.FULL)
        return [*self.payloads, self.packet.bytes()]

    def open(self, sync, end=0):
        self.packet = Bits()
        self.steps = self.weight = self.run = self.distance = self.checksum = 0
        number = len(self.payloads) % 4096
        start = {"number": number, "sync": sync, "end": end, "timing": self.timing}
        start["overflow"] = self.dropped
        self.dropped = False
        self.packet.put(trace.Start.const(start).as_bits(), trace.HALF)
        if sync:
            for count in (self.instructions, self.cycles):
                self.packet.put(count, trace.Code(trace.COUNT_BITS, False))

    def close(self):
        if self.packet:
            self.note(close=1)
            self.packet.put(self.checksum and (self.checksum - 1) % 0xFFFF_FFFF + 1, trace.FULL)
            self.payloads.append(self.packet.bytes())
            self.packet = None

    def send_run(self, run):
        self.packet.bits += [0] * self.timing
        self.packet.adapt(run, "run")
        self.run = 0

    def note(self, **fields):
        self.send_run(trace.ESCAPE_RUN)
        self.packet.adapt(self.distance, "distance")
        self.packet.put(trace.note_layout(self.config).const(fields).as_bits(), trace.WIDE)
        self.distance = 0

    def trace(self, step, place):
        sync = self.age == self.periods.sync_steps
        if sync:
            self.age = self.history = self.path = 0
            self.directions = defaultdict(lambda: trace.FIRST_COUNTER)
            self.operations, self.targets, self.stalls = defaultdict(int), {}, {}
        if sync or self.resumed or self.lost:
            self.told = set()
        periods = self.periods
        if sync or self.steps == periods.packet_steps or self.weight >= periods.packet_weight:
            self.close()
            self.open(sync)
        self.age += 1
        self.steps += 1

        kind, known = Kind(step.kind), step.retired and not step.foreign
        direct = known and step.taken and kind is Kind.CALL
        computed = known and step.taken and kind in trace.COMPUTED
        returned = computed and place.returned
        operation = (place.call ^ direct) | (computed and not returned) * trace.STRAYS
        operation |= (place.depth - place.floor - returned) << trace.POPS_SHIFT
        unusual = operation and not (direct or computed)
        literal = bool(step.retired and (unusual or (step.taken and kind is Kind.TRAP)))
        walked = known and not literal

        if (
            place.context not in self.told
            or (place.context, step.foreign) != (self.context, self.foreign)
            or self.expected is None
            or (known and step.pc != self.expected)
            or self.fresh
            or literal
            or not step.retired
        ):
            self.announce(step, place, literal)
        self.context, self.foreign = place.context, step.foreign
        self.expected = None if literal else step.target
        self.checksum += step.word * known

        weight = 0
        if literal:
            self.packet.put(operation, trace.OPERATION)
            weight = trace.HEAVY
        elif known and (direct or computed or (step.conditional and kind is not Kind.TRAP)):
            weight = self.decide(step, operation if direct or computed else None)
        self.distance += 1
        if self.timing and self.time(step, walked):
            weight = trace.HEAVY
        self.weight += weight

    def announce(self, step, place, literal):
        stack = place.context not in self.told
        self.note(
            retired=step.retired,
            literal=literal,
            short=step.short,
            foreign=step.foreign,
            fresh=self.fresh,
            resumed=self.resumed,
            lost=self.lost,
            stack=stack,
            context=place.context,
            depth=place.depth,
        )
        frames = range(min(place.depth, self.config.call_depth) * stack)
        addresses = [step.pc if step.retired else step.target]
        addresses += [self.frames[place.context, frame] for frame in frames]
        for address in addresses:
            self.packet.put(address, trace.WIDE)
        self.weight += trace.HEAVY * (1 + len(addresses))
        self.told.add(place.context)

    def decide(self, step, operation):
        """Returns the weight of what it sent."""
        wrong, correction = False, 0
        if step.conditional:
            slot = trace.direction_slot(step.pc, self.history)
            counter = self.directions[slot]
            wrong = (counter >= 2) != bool(step.taken)
            self.directions[slot] = min(counter + 1, 3) if step.taken else max(counter - 1, 0)
            self.history = trace.next_history(self.history, step.taken)
        if operation is not None:
            slot = trace.operation_slot(step.pc)
            correction |= (self.operations[slot] != operation) * trace.NEW_OPERATION
            self.operations[slot] = operation % (1 << trace.KEPT_OPERATION_BITS)
            if operation & trace.STRAYS:
                slot = trace.target_slot(step.pc, self.path)
                correction |= (self.targets.get(slot) != step.target) * trace.NEW_TARGET
                self.targets[slot] = step.target
                self.path = trace.next_path(self.path, step.target)
        if not wrong and not correction:
            self.run += 1
            return 0
        self.send_run(self.run + (self.run >= trace.ESCAPE_RUN))
        if Kind(step.kind) is Kind.JUMP:
            return 1
        self.packet.put(correction, trace.CORRECTION)
        if correction & trace.NEW_OPERATION:
            self.packet.put(operation, trace.OPERATION)
        if correction & trace.NEW_TARGET:
            self.packet.put(step.target ^ step.pc, trace.TARGET)
        return trace.HEAVY

    def time(self, step, walked):
        """Returns whether it sent anything."""
        stalls = [step.stalls[cause.name.lower()] for cause in STALLS]
        guess = [0] * len(STALLS)
        if walked:
            slot, tag = trace.stall_slot(step.pc, step.taken), trace.stall_tag(step.pc, step.taken)
            owner, held, steady = self.stalls.get(slot, (None, None, False))
            guess[STALLS.index(Cause.FLUSH)] = trace.TAKEN_FLUSH * step.taken
            guess = held if owner == tag else guess
            if stalls != guess and not steady:
                kept = zip(stalls, trace.KEPT_STALL_BITS, strict=True)
                self.stalls[slot] = tag, [n % (1 << bits) for n, bits in kept], False
            elif stalls != guess or owner == tag:
                self.stalls[slot] = owner, held, stalls == guess
        if stalls == guess:
            return False
        self.packet.bits.append(1)
        self.packet.adapt(self.distance - 1, "distance")
        self.packet.put(sum((n > 0) << bit for bit, n in enumerate(stalls)), trace.CAUSES)
        for count in filter(None, stalls):
            self.packet.put(count, trace.STALL)
        self.distance = 0
        return True


def trace_payloads(pairs, config, *, timing, periods=None, observed=()):
    """The payloads of one recording of (step, place) pairs."""
    tracer = Tracer(config, timing, periods or trace.Periods(), observed)
    for step, place in pairs:
        if not step["last"]:
            tracer.take(SimpleNamespace(**step), SimpleNamespace(**place))
    return tracer.finish()
