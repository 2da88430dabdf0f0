"""A plain model of the way from the retire bus to the instruments' steps."""

from dataclasses import dataclass, field

from daprof_hdl.registers import TaskSource
from daprof_hdl.retire import USER_EVENTS, Access, Cause, Kind
from daprof_hdl.steps import STALLS
from daprof_sim.records import LAYOUT, column

NO_MARK = {"rank": 0, "header": 0, "jump": 0}


@dataclass
class Setup:
    """What the host would write to the registers."""

    marks: dict = field(default_factory=dict)  # pc, bit 0 clear: (slot, mark)
    code: list = field(default_factory=lambda: [(0, 0xFFFF_FFFC, False)])  # start, end, constant
    mapped: bool = True
    task_source: TaskSource = TaskSource.STACK
    task_variable: int = 0xFFFF_FFFF
    start: int | None = None
    stop: int | None = None
    skip: int = 0
    count: int = 0


def placed_steps(cycles, config, setup=None):
    """(step, place) as dicts with the fields of their layouts, the last step included."""
    setup = setup or Setup()
    contexts, window = Contexts(config, setup), Window(setup)
    placed = []
    for step in gather_steps(cycles, config, setup):
        place = contexts.place(step)
        place["recording"] = int(window.holds(step, place) and not step["last"])
        placed.append((step, place))
    return placed


def gather_steps(cycles, config, setup):
    pc_mask, longest = (1 << config.pc_bits) - 1, (1 << config.stall_bits) - 1
    written, task = [], 0

    def piece(before):
        return before | {
            **dict.fromkeys(("retired", "conditional", "taken", "gap", "last", "cycles"), 0),
            "pc": before["target"],
            "kind": Kind.NONE,
            "stalls": {cause.name.lower(): 0 for cause in STALLS},
            "fetch_misses": 0,
            "data_misses": 0,
            "events": [0] * USER_EVENTS,
        }

    def look_up(step):
        word = step["pc"] >> 2
        inside = any(start >> 2 <= word < end >> 2 for start, end, _ in setup.code)
        changed = bool(written) and min(written) <= word <= max(written)
        slot, mark = setup.marks.get(step["pc"] & (1 << config.code_bits) - 2, (0, NO_MARK))
        foreign = config.guarded and (changed or not inside)
        return step | {"foreign": int(foreign), "slot": slot, "mark": mark}

    step, ended = piece(dict.fromkeys(("target", "sp", "word", "task", "short"), 0)), False
    names = [name for name, _ in LAYOUT]
    for row in zip(*(column(cycles, name).tolist() for name in names), strict=True):
        cycle = dict(zip(names, row, strict=True))
        if not cycle["active"]:
            continue
        cause = Cause(cycle["cause"])
        if (ended and (cause != Cause.FLUSH or cycle["valid"])) or step["cycles"] == longest:
            yield look_up(step)
            step, ended = piece(step), False
        step["cycles"] += 1
        if cause != Cause.RETIRE:
            step["stalls"][cause.name.lower()] += 1
        step["fetch_misses"] += cycle["fetch_miss"]
        step["data_misses"] += cycle["data_miss"]
        for n in range(USER_EVENTS):
            step["events"][n] += cycle["events"] >> n & 1
        if cycle["valid"]:
            ended, kind = True, Kind(cycle["kind"])
            step |= {name: cycle[name] for name in ("word", "short", "conditional", "taken")}
            step |= {"pc": cycle["pc"] & pc_mask, "target": cycle["target"] & pc_mask}
            step |= {"kind": kind, "retired": int(kind != Kind.INTERRUPT), "task": task}
            step["sp"] = cycle["sp"] % (1 << config.stack_bits)
        stores = cycle["access"] == Access.WRITE.value
        if setup.task_source == TaskSource.TAP:
            task = cycle["task"]
        elif stores and cycle["address"] == setup.task_variable:
            task = cycle["stored"]
        if stores and any(c and a <= cycle["address"] < b for a, b, c in setup.code):
            word = cycle["address"] >> 2
            written = [min([word, *written]), max([word, *written])]
    if step["cycles"]:
        yield look_up(step)
        step = piece(step)
    yield look_up(step) | {"last": 1}


class CallStack:
    def __init__(self, config):
        self.config = config
        self.frames = []  # (return address, sp)
        self.depth = 0

    def rise(self, step):
        """How far sp is above the latest stored call's."""
        half = 1 << self.config.stack_bits - 1
        return (step["sp"] - self.frames[-1][1] + half) % (2 * half) - half

    def follow(self, step, mapped, switches):
        config, frames, depth = self.config, self.frames, self.depth
        kind = step["kind"] if step["taken"] else Kind.NONE
        calls = kind in (Kind.CALL, Kind.COMPUTED_CALL) and not step["mark"]["jump"]
        returns = kind in (Kind.RETURN, Kind.POP)
        computed = returns or kind == Kind.COMPUTED_JUMP
        returned = False
        if frames and switches:
            frames.pop()
            floor = len(frames)
        elif not frames or not (calls or computed):
            floor = depth
        elif depth > config.call_depth and self.rise(step) < 0:
            floor = depth - (returns and depth + 1 < 1 << config.depth_bits)
        elif computed and step["target"] == frames[-1][0] and (returns or self.rise(step) >= 0):
            returned = depth == len(frames)
            frames.pop()
            floor = len(frames)
        else:
            stored = len(frames)
            least = 0 if calls and (step["foreign"] or not mapped) else 1
            while frames and self.rise(step) >= least:
                frames.pop()
            leaves = kind == Kind.RETURN or (computed and len(frames) < stored)
            if leaves and frames and self.rise(step) == 0:
                frames.pop()
            floor = len(frames)
        self.depth = min(floor + calls, (1 << config.depth_bits) - 1)
        if calls and len(frames) < config.call_depth:
            after = step["pc"] + (2 if step["short"] else 4)
            frames.append((after % (1 << config.pc_bits), step["sp"]))
        return {"depth": depth, "floor": floor, "call": int(calls), "returned": int(returned)}


class Contexts:
    def __init__(self, config, setup):
        self.config, self.setup = config, setup
        self.named = setup.task_source != TaskSource.STACK and config.tasks > 1
        self.stacks = [CallStack(config) for _ in range(config.contexts)]
        self.keys = [0] * config.contexts
        self.current, self.fresh = 0, True
        self.tasks_seen = 1

    def enter_handler(self):
        inner = max(self.config.tasks, self.current + 1)
        self.current, self.fresh = min(inner, self.config.contexts - 1), True

    def find(self, step):
        """Switches to the context that the step goes on with."""
        tasks = self.config.tasks
        key = step["task"] if self.named else step["sp"]
        known = self.keys[: min(self.tasks_seen, tasks)]
        self.fresh = False
        if self.current > tasks and self.keys[self.current - 1] == step["sp"]:
            self.current -= 1
        elif key in known:
            self.current = known.index(key)
        else:
            self.current, self.fresh = self.tasks_seen % tasks, True
            self.keys[self.current] = key
            self.tasks_seen += 1

    def place(self, step):
        kind = step["kind"] if step["taken"] else Kind.NONE
        by_name = self.named and self.current < self.config.tasks
        renamed = by_name and step["task"] != self.keys[self.current]
        stack = self.stacks[self.current]
        switches = kind == Kind.RESUME and self.current < self.config.tasks
        if switches and stack.frames and not by_name:
            self.keys[self.current] = stack.frames[-1][1]
        if switches and self.config.tasks == 1:
            self.keys[0] = None
        if step["kind"] == Kind.INTERRUPT:
            self.enter_handler()
        elif renamed and kind in (Kind.RETURN, Kind.POP) and (not stack.frames or stack.rise(step)):
            self.find(step)
        elif (self.fresh or not by_name) and kind not in (Kind.TRAP, Kind.RESUME):
            self.keys[self.current] = step["task"] if by_name else step["sp"]
        if self.fresh:
            self.stacks[self.current] = CallStack(self.config)
        place = {"context": self.current, "fresh": int(self.fresh)}
        place |= self.stacks[self.current].follow(step, self.setup.mapped, switches)
        self.fresh = False
        if kind == Kind.TRAP:
            self.enter_handler()
        elif kind == Kind.RESUME:
            self.find(step)
        return place


class Window:
    def __init__(self, setup):
        self.setup = setup
        self.inside, self.chosen = setup.start is None, True
        self.openings = 0
        self.frame = None

    def holds(self, step, place):
        setup = self.setup
        address = step["pc"] & ~1 if step["retired"] else -1
        if address == setup.stop:
            self.inside = False
        if address == setup.start and not self.inside:
            self.inside, self.frame = True, (place["context"], place["depth"])
            number = self.openings - setup.skip
            self.chosen = number >= 0 and (number < setup.count or not setup.count)
            self.openings += 1
        holds = self.inside and self.chosen
        if self.frame and setup.stop is None and place["context"] == self.frame[0]:
            resumes = step["taken"] and step["kind"] == Kind.RESUME
            if place["floor"] < self.frame[1] or (resumes and place["floor"] == self.frame[1]):
                self.inside = False
        return holds
