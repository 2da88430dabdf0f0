"""Basic blocks, the edges between them, and which calls return."""

from collections.abc import Iterator
from functools import cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from daprof.program.listing import Listing
from daprof.program.tables import NONE
from daprof.program.targets import find_targets
from daprof_hdl.retire import Kind

# Their code ends in a return, but not to the caller. Others that never return are found as such.
NO_RETURN = frozenset({"longjmp", "_longjmp", "siglongjmp", "_Unwind_Resume", "_exit", "_Exit"})


class Graph:
    """Lists have an element for each block, and blocks are numbered by address.

    A block leads to its `successors` within the frame. It may call its `callee` (NONE when
    computed) or leave for the functions in `tails`.
    """

    def __init__(self, listing: Listing) -> None:
        self.listing = listing
        self._targets = find_targets(listing)
        self._cut_blocks()
        self.successors: list[list[int]] = [[] for _ in self.first]
        self.callee: dict[int, int] = {}
        self.tails: dict[int, list[int]] = {}  # empty where the target is computed
        self.jumps: list[int] = []  # blocks whose call only jumps
        self._stubs: set[int] = set()  # jumps to a register, called in place of a computed call
        self._exits: set[int] = set()  # blocks that may return themselves
        self._after_call: dict[int, int] = {}  # where a block goes on if its callee returns
        self._link_branches()
        self._link_calls()
        self.returns = self._find_returning()
        for block, following in self._after_call.items():
            if self.callee[block] == NONE or self.returns[self.callee[block]]:
                self.successors[block].append(following)
        self.successors = [sorted(set(s)) if len(s) > 1 else s for s in self.successors]

    def _cut_blocks(self) -> None:
        listing, targets = self.listing, self._targets
        computed = [*chain(*targets.labels.values(), *targets.pads.values())]
        starts = listing.is_label | listing.flags([*computed, listing.index(listing.program.entry)])
        starts |= listing.function != np.roll(listing.function, 1)
        self.first = np.flatnonzero(starts)
        self.last = np.append(self.first, len(listing))[1:] - 1
        self.block_of = (np.cumsum(starts) - 1).astype(np.int32)
        self.function: list[int] = listing.function[self.first].tolist()
        self._is_entry: list[bool] = listing.is_entry[self.first].tolist()

    def ending_in(self, *kinds: Kind) -> NDArray[np.bool_]:
        return self.listing.is_kind(*kinds)[self.last]

    def _jump(self, block: int, target: int) -> None:
        if self._is_entry[target] and self.function[target] != self.function[block]:
            self.tails.setdefault(block, []).append(target)
        else:
            self.successors[block].append(target)

    def _direct(self, kind: Kind) -> list[tuple[int, int]]:
        """(block, the block that it goes to or NONE) for the transfers of one kind."""
        blocks = np.flatnonzero(self.ending_in(kind))
        targets = np.append(self.block_of, NONE)[self.listing.target[self.last[blocks]]]
        return list(zip(blocks.tolist(), targets.tolist(), strict=True))

    def _link_branches(self) -> None:
        listing, targets = self.listing, self._targets
        last = listing.rows.take(self.last)
        calls = self.ending_in(Kind.CALL, Kind.COMPUTED_CALL)
        padding = np.bincount(self.block_of, ~listing.rows["padding"], len(last)) == 0
        enters_next = np.roll(listing.is_entry[self.first], -1)
        adjacent = np.roll(listing.follows[self.first], -1) & ~(enters_next & padding)
        onward = self.ending_in(Kind.NONE, Kind.TRAP) & ~last["stops"] | last["conditional"]
        for block in np.flatnonzero(adjacent & onward).tolist():
            self.successors[block].append(block + 1)
        # A call that ends a function is known by the compiler not to return.
        resumes = np.flatnonzero(calls & adjacent & ~enters_next).tolist()
        self._after_call = {block: block + 1 for block in resumes}

        self._exits.update(np.flatnonzero(self.ending_in(Kind.RETURN, Kind.POP, Kind.RESUME)))
        self._exits.update(self.block_of[targets.returns].tolist())
        for block, target in self._direct(Kind.JUMP):
            if target == NONE:
                self._leave(block)
            else:
                self._jump(block, target)
        for known in (targets.labels, targets.runs, targets.pads):
            for site, indices in known.items():
                for target in set(self.block_of[indices].tolist()):
                    self._jump(int(self.block_of[site]), target)
        known_sites = {*targets.labels, *targets.runs, *targets.returns}
        for block, _ in self._direct(Kind.COMPUTED_JUMP):
            if self.last[block] not in known_sites:
                self._leave(block)

    def _leave(self, block: int) -> None:
        self.tails[block] = []
        self._exits.add(block)

    def _link_calls(self) -> None:
        self.callee = dict(self._direct(Kind.COMPUTED_CALL) + self._direct(Kind.CALL))
        inward = [
            (block, target)
            for block, target in self.callee.items()
            if target != NONE
            and not self._is_entry[target]
            and self.function[target] == self.function[block]
        ]
        is_subroutine = cache(self._is_subroutine)
        for block, target in inward:
            if self.first[target] == self.last[target] and self.tails.get(target) == []:
                self.callee[block] = NONE
                self._stubs.add(target)
            elif not is_subroutine(target):
                self.jumps.append(block)
        for block in self.jumps:
            target = self.callee.pop(block)
            self.successors[block].append(target)
            following = self._after_call.pop(block, None)
            # Soft float's special cases return either through the link or for their caller.
            if following is not None and self.listing.rows["conditional"][self.last[block]]:
                for reached, growth in self._frameless(target):
                    if reached in self._exits and growth is None:
                        self.successors[reached].append(following)

    def _is_subroutine(self, start: int) -> bool:
        """Whether code within a function returns to a call of it: whether it makes a frame of its
        own or returns through the link, and never uses the function's."""
        rows, returns = self.listing.rows, False
        for block, growth in self._frameless(start):
            calls = block in self.callee and not rows["conditional"][self.last[block]]
            if calls if growth is None else growth <= 0:
                return False
            returns |= growth is not None or block in self._exits
        return returns

    def _frameless(self, start: int) -> Iterator[tuple[int, int | None]]:
        """The blocks that are reached from one up to the first move of sp, each with the growth
        of the stack in that move, or None."""
        listing, seen, pending = self.listing, {start}, [start]
        while pending:
            block = pending.pop()
            first = self.first[block]
            moves = listing.rows["moves_stack"][first : self.last[block] + 1]
            growth = listing.operation(first + moves.argmax()).growth if moves.any() else None
            yield block, growth
            if growth is None:
                fresh = set(self.successors[block]) - seen
                seen |= fresh
                pending += fresh

    def _find_returning(self) -> list[bool]:
        """Whether the frame can return once it is in each block."""
        waiting: list[list[int]] = [[] for _ in self.first]  # the blocks that return if this does
        for block, targets in chain(enumerate(self.successors), self.tails.items()):
            for target in targets:
                waiting[target].append(block)
        calls: dict[int, list[tuple[int, int]]] = {}  # the same, if another block returns too
        for block, following in self._after_call.items():
            callee = following if self.callee[block] == NONE else self.callee[block]
            calls.setdefault(callee, []).append((block, following))
            calls.setdefault(following, []).append((block, callee))

        listing = self.listing
        longjmps = listing.beginning_with(listing.decoder.restores_context(listing.rows))
        never = set(self.block_of[listing.named(NO_RETURN) + longjmps].tolist())
        returns, pending = [False] * len(self.first), list(self._exits)
        while pending:
            block = pending.pop()
            if not returns[block] and block not in never:
                returns[block] = True
                pending += waiting[block]
                if block in calls:
                    pending += [caller for caller, other in calls[block] if returns[other]]
        return returns

    def dispatchers(self) -> set[int]:
        """The blocks that end in a computed jump."""
        return set(np.flatnonzero(self.ending_in(Kind.COMPUTED_JUMP)).tolist())

    def roots(self) -> list[int]:
        """The blocks at which a frame is known to start."""
        entry = self.listing.index(self.listing.program.entry)
        starts = self.listing.is_entry | self.listing.flags([entry])
        called = {*self.callee.values(), *self._stubs} - {NONE}
        return sorted(called.union(self.block_of[starts].tolist()))
