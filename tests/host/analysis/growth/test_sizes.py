"""The timestamp method against sets, on random calls, loops, contexts and accesses."""

import random
from collections import defaultdict

import numpy as np
import pytest

from daprof.analysis.exact.state import MOVE, Move
from daprof.analysis.growth.sizes import Sizes
from daprof.decode.accesses import ACCESS, FOREVER, HOST_WRITE, UNSEEN
from daprof.profile import Traffic
from tests.models.input_sizes import Scope, cells_of, summed_up

CONTEXTS, LOOPS = 3, 40


class Walk:
    """Makes the kernel's input, and keeps the sets beside it."""

    def __init__(self, seed, cell_bytes):
        self.rng, self.cell_bytes = random.Random(seed), cell_bytes
        self.moves, self.accesses, self.calls, self.executions = [], [], [], defaultdict(list)
        self.frames = [[] for _ in range(CONTEXTS)]  # each is its calls, and its loops
        self.clocks = [[0, 0] for _ in range(CONTEXTS)]
        self.context = self.position = self.seen_from = 0
        self.bases = [0xFF0, 2**32 - 40, *(self.rng.getrandbits(32) for _ in range(seed % 12))]

    def log(self, kind, index=-1, outermost=True):
        move = np.zeros((), MOVE)
        move["kind"], move["index"], move["outermost"] = kind, index, outermost
        move["position"], move["context"] = self.position, self.context
        move["cycles"], move["instructions"] = self.clocks[self.context]
        move["depth"] = len(self.frames[self.context])
        self.moves.append(move)

    def scopes(self, context):
        return [scope for frame in self.frames[context] for part in frame for scope in part]

    def access(self):
        rng, clock = self.rng, self.clocks[self.context]
        self.position += 1
        clock[:] = clock[0] + rng.randint(1, 9), clock[1] + 1
        address = (rng.choice(self.bases) + rng.randrange(64)) % 2**32
        if rng.random() < 0.03:
            size = rng.choice((1, 7, 30, 5000))
            self.accesses.append((self.position, size, address, HOST_WRITE))
            cells = cells_of(address, size, self.cell_bytes)
            for context in range(CONTEXTS):
                for scope in self.scopes(context):
                    scope.known -= cells
        elif rng.random() < 0.002:
            self.accesses.append((self.position, 1, 0, UNSEEN))
            self.seen_from = self.position
        else:
            writes, size = rng.random() < 0.3, rng.choice((1, 2, 4, 4, 8, 64))
            self.accesses.append((self.position, size, address, writes))
            for scope in self.scopes(self.context):
                scope.access(writes, address, size, self.cell_bytes)

    def call(self, tail):
        frames, function = self.frames[self.context], self.rng.randrange(5)
        if not tail or not frames:
            frames.append(([], []))
        calls = frames[-1][0]
        self.log(Move.CALL, function)
        if function not in (call.subject for call in calls):
            calls.append(Scope(function, (self.position, *self.clocks[self.context])))
        while calls[-1].subject != function:
            self.end_call(calls.pop())

    def end_call(self, call):
        position, *start = call.start
        costs = (now - then for now, then in zip(self.clocks[self.context], start, strict=True))
        if position >= self.seen_from:
            self.calls.append((call.subject, call.size, *costs))

    def open_loop(self):
        frames, loop = self.frames[self.context], self.rng.randrange(LOOPS)
        if frames:
            outermost = all(each.subject != loop for _, loops in frames for each in loops)
            frames[-1][1].append(Scope(loop, (outermost,)))
            self.log(Move.LOOP, loop, outermost)

    def close_loop(self):
        frames = self.frames[self.context]
        if frames and frames[-1][1]:
            scope = frames[-1][1].pop()
            self.log(Move.POP, scope.subject, *scope.start)
            self.executions[scope.subject] += [scope] * scope.start[0]

    def leave(self, count, abandon=False):
        frames = self.frames[self.context]
        if abandon:
            self.log(Move.ABANDON)
        for _ in range(min(count, len(frames))):
            while frames[-1][1]:
                self.close_loop()
            self.log(Move.POP, outermost=False)
            for call in frames.pop()[0] * (not abandon):
                self.end_call(call)

    def switch(self, context):
        self.context = context
        self.log(Move.RUN)

    def run(self, steps, deepening):
        rng = self.rng
        actions = {
            self.access: 50,
            (lambda: self.call(False)): 8 + deepening,
            (lambda: self.call(True)): 3,
            (lambda: self.leave(1)): 8,
            (lambda: self.leave(rng.randint(2, 6))): 0.5,  # a longjmp
            (lambda: self.leave(steps, abandon=True)): 0.05,
            self.open_loop: 8,
            self.close_loop: 4,
            (lambda: self.switch(rng.randrange(CONTEXTS))): 1,
        }
        for action in rng.choices(list(actions), list(actions.values()), k=steps):
            action()
        for context in range(CONTEXTS):
            self.switch(context)
            self.leave(steps)
        self.accesses.append((FOREVER, 0, 0, UNSEEN))

    def chunks(self, rows, dtype):
        return iter(np.split(np.array(rows, dtype), sorted(self.rng.sample(range(len(rows)), 9))))


@pytest.mark.parametrize("seed", range(24))
def test_sizes_and_traffic_equal_their_definitions(seed):
    cell_bytes = (4, 1, 4, 32, 2, 256)[seed % 6]
    walk = Walk(seed, cell_bytes)
    walk.run(2000, deepening=seed % 4 * 3)
    sizes = Sizes(
        walk.chunks(walk.accesses, ACCESS), contexts=CONTEXTS, loops=LOOPS, cell_bytes=cell_bytes
    )
    for moves in walk.chunks(walk.moves, MOVE):
        sizes.feed(moves)

    found = {
        (subject, size): (calls, *map(list, costs))
        for subject, size, calls, *costs in sizes.points().tolist()
    }
    assert len(walk.calls) > 50
    assert found == summed_up(walk.calls)
    for loop in range(LOOPS):
        scopes = walk.executions[loop]
        assert sizes.traffic(loop) == Traffic(
            bytes_read=sum(scope.moved[0] for scope in scopes),
            bytes_written=sum(scope.moved[1] for scope in scopes),
            bytes_in=cell_bytes * sum(scope.size for scope in scopes),
            bytes_out=cell_bytes * sum(len(scope.written) for scope in scopes),
            working_set=cell_bytes * max((len(scope.touched) for scope in scopes), default=0),
        )
