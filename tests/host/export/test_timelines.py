"""Perfetto's own classes read one format, and wellen, which Surfer uses, the other."""

import tracemalloc
from collections import Counter, defaultdict
from itertools import pairwise, repeat

import numpy as np
import pytest
import pywellen
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TracePacket, TrackEvent

from daprof.decode.trace.decoder import TraceDecoder
from daprof.export.timeline import changes
from daprof.report.terminal import place
from tests.host.export.awkward import AWKWARD, SHOWN

CYCLE_NS = 20


def slices(path):
    """Each as (track, category, name, start, end, the names around it), in cycles."""
    packets = Trace.FromString(path.read_bytes()).packet
    assert packets[0].sequence_flags & TracePacket.SEQ_INCREMENTAL_STATE_CLEARED
    tracks, names, categories, stacks, found, now = {}, {}, {}, defaultdict(list), [], 0
    for packet in packets:
        assert packet.trusted_packet_sequence_id == 1
        names |= {entry.iid: entry.name for entry in packet.interned_data.event_names}
        categories |= {entry.iid: entry.name for entry in packet.interned_data.event_categories}
        if packet.HasField("track_descriptor"):
            tracks[packet.track_descriptor.uuid] = packet.track_descriptor.name
        if packet.HasField("track_event"):
            assert packet.sequence_flags == TracePacket.SEQ_NEEDS_INCREMENTAL_STATE
            assert packet.timestamp >= now * CYCLE_NS
            event, now = packet.track_event, packet.timestamp // CYCLE_NS
            track = tracks[event.track_uuid]
            stack = stacks[track]
            if event.type == TrackEvent.TYPE_SLICE_BEGIN:
                stack.append((categories[event.category_iids[0]], names[event.name_iid], now))
            else:
                assert event.type == TrackEvent.TYPE_SLICE_END
                found.append((track, *stack.pop(), now, [name for _, name, _ in stack]))
    assert not any(stacks.values())
    return found


def inclusive(found, category):
    totals = Counter()
    for _, kind, name, start, end, around in found:
        if kind == category and name not in around:
            totals[name] += end - start
    return totals


def reported(rows, name, figure="cycles"):
    totals = Counter()
    for row in rows:
        totals[name(row).replace(AWKWARD, SHOWN)] += getattr(row, figure)
    return +totals


@pytest.mark.parametrize("kind", ["awkward", "tasks", "gaps", "window", "thumb"])
def test_perfettos_slices_are_balanced_and_add_up_to_the_report(exported, kind):
    profile, path = exported(kind, "perfetto")
    found = slices(path)
    functions = inclusive(found, "function")
    assert bool(functions.pop("[gap]", 0)) == (kind == "gaps") != profile.summary.complete
    assert functions == reported(profile.functions, lambda row: row.name)
    loops = reported(profile.loops, lambda row: f"loop {place(row)}")
    for name, cycles in inclusive(found, "loop").items():
        if sum(f"loop {place(row)}" == name for row in profile.loops) == 1:
            assert cycles == loops[name]
    outermost = sorted((start, end) for *_, start, end, around in found if not around)
    assert all(end == start for (_, end), (start, _) in pairwise(outermost))
    assert outermost[-1][1] == profile.summary.cycles


def test_perfetto_has_a_slice_for_each_call_and_execution(exported):
    counts = Counter(name for _, _, name, *_ in slices(exported("awkward", "perfetto")[1]))
    assert [counts[name] for name in ("dive", SHOWN, "loop program.c:6")] == [20, 60, 60]


def test_perfetto_has_a_track_for_each_task_and_handler(exported):
    profile, path = exported("tasks", "perfetto")
    times = Counter()
    for track, _, _, start, end, around in slices(path):
        times[track] += 0 if around else end - start
    contexts = reported(profile.contexts, lambda row: row.name)
    contexts["idle_task"] += contexts.pop("[idle]")
    assert times == contexts


def held(path, name):
    """The cycles for which a signal has each value."""
    totals = Counter()
    for (start, value), (end, _) in pairwise(pywellen.Waveform(str(path))[name].signal):
        totals[value] += (end - start) // (1000 * CYCLE_NS)
    return totals


def test_vcd_shows_the_running_function_loop_and_task(exported):
    profile, path = exported("awkward", "vcd")
    own = reported(profile.functions, lambda row: row.name, "self_cycles")
    own[SHOWN.replace("é", "\\xe9")] = own.pop(SHOWN)
    assert held(path, "profile.function") == own
    (leaf,) = (loop for loop in profile.loops if loop.function == AWKWARD)
    assert held(path, "profile.loop")["loop program.c:6"] == leaf.cycles
    assert max(held(path, "profile.depth")) == max(len(row.stack) for row in profile.paths)

    profile, path = exported("tasks", "vcd")
    handlers = [context for context in profile.contexts if context.kind == "handler"]
    assert reported(handlers, lambda row: row.name) < held(path, "profile.task")
    assert held(path, "profile.task").total() == profile.summary.cycles


def test_a_longer_timeline_takes_no_more_memory(captures):
    capture = captures("awkward")
    decoder = TraceDecoder(capture.program, capture.config, True)
    runs = np.concatenate(list(decoder.runs(capture.packets())))

    def peak(times):
        tracemalloc.start()
        chunks, tracks = repeat(runs, times), defaultdict(str)
        count = sum(1 for _ in changes(capture.program, capture.config, chunks, [], tracks))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return count, peak

    (few, small), (many, large) = peak(2), peak(40)
    assert many > 15 * few and large < small + 50_000
