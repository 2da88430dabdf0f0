"""A plain model of the data level: from the retire bus to spans, and from steps to payloads."""

from daprof_hdl.retire import Access, Kind
from daprof_sim.records import column

READ, WRITE = Access.READ.value, Access.WRITE.value


def bus_accesses(cycles):
    """For each step, whether it retired, and its accesses as (direction, address, bytes)."""
    names = ("active", "valid", "kind", "access", "address", "size")
    steps, made = [], []
    for active, valid, kind, access, address, size in zip(
        *(column(cycles, name).tolist() for name in names), strict=True
    ):
        if active and access:
            made.append((access, address, 1 << size))
        if active and valid:
            steps.append((kind != Kind.INTERRUPT.value, made))
            made = []
    return steps


def span_of(made):
    """The bits of a `Span`, or None if there is none for these accesses."""
    if not made:
        return 0
    way, address, size = made[0]
    bits = (size.bit_length() - 1) << 2
    if made == [(READ, address, size), (WRITE, address, size)]:
        return bits | 3
    if made == [(way, (address + n * size) % 2**32, size) for n in range(len(made))][:16]:
        return bits | way | (len(made) - 1) << 4
    return None


def payloads(placed, tokens, opens=None):
    """`opens` has the count of recorded instructions before each packet, if steps were dropped."""
    steps, counts, found = iter(placed), [0, 0], []
    for step, place in steps:
        due = not opens or counts[0] >= opens[len(found)]
        if step["last"] or (place["recording"] and due):
            start, packet = counts[0] | counts[1] << 48, Packet(tokens)
            while packet.take(step, place["recording"]):
                counts[0] += step["retired"]
                step, place = next(steps)
            found.append((start | step["last"] << 95).to_bytes(12, "little") + packet.bytes)
        counts[not place["recording"]] += step["retired"]
    return found


class Packet:
    def __init__(self, tokens):
        self.bytes, self.room = b"", tokens
        self.slots, self.routes, self.before = {}, {}, None
        self.hits = self.distance = 0

    def take(self, step, recording):
        """Returns whether the packet goes on."""
        counted = recording and step["retired"]
        self.distance += counted
        if counted and step["span"]:
            pc = step["pc"]
            self.record((pc >> 2 ^ (pc & 2) << 6) % 256, step["span"], step["address"], False)
        elif self.distance == 255 or not recording:
            self.record(0, 0, 0, not recording)
        return recording and self.room

    def record(self, slot, span, address, closes):
        route, self.distance = bytes([slot, self.distance]), 0
        last, stride, steady, old_span = self.slots.get(slot, (address, 0, False, None))
        guess = last - last % 65536 + (last + stride) % 65536
        length = ((address ^ last).bit_length() + 7) // 8
        code, length = (
            (6, 4) if old_span is None else (0, 0) if address == guess else (length or 5, length)
        )
        routed, spanned = self.routes.get(self.before) != route, span != old_span
        self.routes[self.before], self.before = route, slot
        self.slots[slot] = address, stride if steady else address - last, not code, span
        if not (routed or spanned or code or closes or self.hits == 255):
            self.hits += 1
            return
        self.bytes += bytes([min(self.hits, 7) | routed << 3 | spanned << 4 | code << 5])
        self.bytes += bytes([self.hits]) * (self.hits >= 7) + route * routed
        self.bytes += bytes([span]) * spanned + address.to_bytes(4, "little")[:length]
        self.hits, self.room = 0, self.room - 1
