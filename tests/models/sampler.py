"""A plain model of what the sampler must say, whichever events it happens to draw."""

from bisect import bisect_right
from itertools import accumulate

from daprof.decode.samples import MISSING
from daprof_hdl.retire import Cause, Kind
from daprof_hdl.samples import Event

BACKEND = ["data", "interlock", "multicycle", "idle"]


def amount(step, event):
    stalls = step["stalls"]
    return {
        "cycles": step["cycles"],
        "instructions": step["retired"],
        "backend_bound": sum(stalls[name] for name in BACKEND),
        "fetch_misses": step["fetch_misses"],
        "data_misses": step["data_misses"],
        "taken_branches": int(step["taken"] and step["retired"]),
        **stalls,
        **{f"user{n}": count for n, count in enumerate(step["events"])},
    }[event.name.lower()]


def running_totals(placed, event):
    """The count of the event after each step."""
    return list(accumulate(amount(step, event) * place["recording"] for step, place in placed))


def counters(placed):
    return {event: running_totals(placed, event)[-1] for event in Event}


def cause_of(step, event, behind):
    """Of the cycle that has `behind` of the step's events after it. None if it is no cycle."""
    cycles = {**step["stalls"], "instructions": step["retired"]}
    names = {
        Event.CYCLES: [*BACKEND, "fetch", "flush", "instructions"],
        Event.BACKEND_BOUND: BACKEND,
    }.get(event, [event.name.lower()])
    if names[0] not in cycles:
        return None
    name = [name for name in names for _ in range(cycles[name])][behind]
    return Cause.RETIRE if name == "instructions" else Cause[name.upper()]


def moments(placed, config):
    """What a sample of each step must hold, but for its cause."""
    stacks, branches, sp = {}, [], 0
    for step, place in placed:
        interrupt = step["kind"] == Kind.INTERRUPT
        if interrupt or step["gap"] or not place["recording"]:
            branches = []
        frames = stacks.get(place["context"], [])[: place["depth"]]
        yield {
            "pc": step["target"] if interrupt else step["pc"],
            "sp": sp,
            "foreign": bool(step["foreign"]),
            "context": place["context"],
            "stack": (*frames, *[MISSING] * (place["depth"] > config.call_depth)),
            "branches": branches,
        }
        sp = step["sp"]
        if step["taken"] and not interrupt and place["recording"]:
            branches = [(step["pc"], step["target"]), *branches][: config.branch_buffer]
        pushed = [step["pc"] + (2 if step["short"] else 4)] * place["call"]
        stacks[place["context"]] = (frames[: place["floor"]] + pushed)[: config.call_depth]


def check(samples, placed, config):
    """Each sample tells the truth about its event, and the samples' weights cover the run."""
    assert samples.final
    assert samples.lost == 0
    assert samples.counters == counters(placed)
    totals, truth = running_totals(placed, samples.event), list(moments(placed, config))
    for n, position in enumerate(samples.position.tolist()):
        at = bisect_right(totals, position)
        pairs = zip(samples.sources[n].tolist(), samples.targets[n].tolist(), strict=True)
        found = {name: getattr(samples, name)[n] for name in ("pc", "sp", "foreign", "context")}
        found["stack"] = samples.stacks[samples.stack[n]]
        found["branches"] = list(pairs)[: samples.branches[n]]
        assert found == truth[at], f"sample {n}, step {at}"
        for event, counts in samples.step_counts.items():
            assert counts[n] == amount(placed[at][0], event)
        cause = cause_of(placed[at][0], samples.event, totals[at] - 1 - position)
        assert cause in (None, Cause(samples.cause[n])), f"sample {n}, step {at}"
    ends = list(accumulate(samples.weight.tolist()))
    for start, position, end in zip([0, *ends], samples.position, ends, strict=False):
        assert start <= position < end
    assert not ends or ends[-1] == totals[-1]
