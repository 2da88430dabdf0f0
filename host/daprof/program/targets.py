"""Where computed jumps go: through jump tables, veneers and pointers to labels."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from daprof.program.isa import Table
from daprof.program.listing import Listing, positions
from daprof.program.tables import NONE
from daprof.program.values import WINDOW, Trail, table_targets
from daprof_hdl.retire import Kind


@dataclass
class Targets:
    """Each maps an instruction to the instructions that it may go to."""

    labels: dict[int, list[int]] = field(default_factory=dict)
    # Jumps into a run of unrolled code, which stays one block.
    runs: dict[int, list[int]] = field(default_factory=dict)
    pads: dict[int, list[int]] = field(default_factory=dict)  # when a call throws
    returns: list[int] = field(default_factory=list)  # jumps to an address that was just popped


def find_targets(listing: Listing) -> Targets:
    return _Search(listing).targets


class _Search:
    def __init__(self, listing: Listing) -> None:
        self._listing = listing
        self._literals = self._find_literals()
        self._read_tables: set[int] = set()
        self.targets = Targets()
        self._follow_helpers()
        jumps = np.flatnonzero(listing.is_kind(Kind.COMPUTED_JUMP)).tolist()
        for site in [site for site in jumps if not self._follow(site)]:
            self._guess_table(site)
        self._find_pads()

    def _find_literals(self) -> set[tuple[int, int]]:
        """(function, a constant that it loads). The address of one table ends the one before."""
        listing = self._listing
        places, values = listing.program.words
        order = np.argsort(places, kind="stable")
        found = positions(places[order], listing.rows["literal"])
        loads = found != NONE
        return set(
            zip(listing.function[loads].tolist(), values[order[found[loads]]].tolist(), strict=True)
        )

    def _follow_helpers(self) -> None:
        listing = self._listing
        before_data = listing.is_kind(Kind.CALL) & ~np.roll(listing.follows, -1)
        for site in np.flatnonzero(before_data).tolist():
            destination = int(listing.rows["destination"][site])
            if table := listing.decoder.table_after_call(int(listing.pc[site]), destination):
                self.targets.labels[site] = self._cases(site, table)

    def _follow(self, site: int) -> bool:
        trail = self._listing.trail(site)
        address = trail.constant()
        if address is not None and (target := self._listing.index(address)) != NONE:
            self.targets.labels[site] = [target]
        elif (table := trail.table()) and (cases := self._cases(site, table)):
            self.targets.labels[site] = cases
        elif self._was_popped(trail):
            self.targets.returns.append(site)
        elif trail.operations[0].pc_relative and not trail.operations[0].width:
            self._follow_offset(site, trail.operations[0].offset)
        else:
            return False
        return True

    def _was_popped(self, trail: Trail) -> bool:
        terms = trail.operations[0].terms
        writer = trail.writer(0, terms[0][0]) if len(terms) == 1 else None
        return writer is not None and trail.operations[writer].growth < 0

    def _cases(self, site: int, table: Table) -> list[int]:
        listing = self._listing
        self._read_tables.add(table.address)
        function = int(listing.function[site])
        is_inline = listing.symbols.index_at(table.address) == function

        def is_entry(address: int) -> bool:
            is_next_table = address != table.address and (function, address) in self._literals
            return listing.is_data(address) and (is_inline or not is_next_table)

        cases = []
        for address in table_targets(table, listing.program.read, is_entry):
            target = listing.index(address)
            if target == NONE or listing.is_entry[target]:
                break
            if listing.function[target] == function:
                cases.append(target)
            elif listing.is_label[target] or listing.program.symbol_table.symbols:
                break  # without symbols, a function's bounds are only a guess
        return cases

    def _follow_offset(self, site: int, base: int) -> None:
        """A jump to pc + a register, into a row of branches or into unrolled code."""
        listing = self._listing
        first = last = listing.index(base)
        if first == NONE:
            return
        kinds, stop = listing.rows["kind"], len(listing) - 1
        branches = kinds[first] == Kind.JUMP.value
        while last < stop and listing.follows[last + 1] and kinds[last] == kinds[first]:
            if branches and (kinds[last + 1] != kinds[first] or self._is_branched_to(last + 1)):
                break
            last += 1
        (self.targets.labels if branches else self.targets.runs)[site] = [*range(first, last + 1)]

    def _is_branched_to(self, index: int) -> bool:
        return bool(self._branched_to[index] or self._listing.is_entry[index])

    @cached_property
    def _branched_to(self) -> NDArray[np.bool_]:
        return self._listing.flags(self._listing.target)

    def _guess_table(self, site: int) -> None:
        """The table's address was loaded long before: choose among those that fit the function."""
        listing = self._listing
        pc, word = listing.pc, listing.rows["word"]
        if not listing.decoder.may_reach_label(int(pc[site]), int(word[site])):
            return
        tables = self._label_tables.get(int(listing.function[site]), {})
        before = range(site - 1, max(site - WINDOW, -1), -1)
        bounds = (listing.decoder.table_bound(int(pc[i]), int(word[i])) for i in before)
        bound = next(filter(None, bounds), None)
        fitting = [address for address in tables if len(tables[address]) == bound] or list(tables)
        unread = [address for address in fitting if address not in self._read_tables] or fitting
        if unread:
            self.targets.labels[site] = [case for address in unread for case in tables[address]]

    @cached_property
    def _label_tables(self) -> dict[int, dict[int, list[int]]]:
        """By function and address, the runs of pointers to its inside."""
        listing = self._listing
        places, targets = listing.pointers
        inside = ~listing.is_entry[targets]
        places, targets = places[inside], targets[inside]
        runs: dict[int, dict[int, list[int]]] = defaultdict(dict)
        start, expected = 0, (0, NONE)
        functions = listing.function[targets].tolist()
        for place, target, function in zip(
            places.tolist(), targets.tolist(), functions, strict=True
        ):
            if (place, function) != expected or (function, place) in self._literals:
                start = place
            runs[function].setdefault(start, []).append(target)
            expected = (place + 4, function)
        return {
            function: {a: run for a, run in tables.items() if self._is_table(function, a, run)}
            for function, tables in runs.items()
        }

    def _is_table(self, function: int, address: int, run: list[int]) -> bool:
        """Whether the words are pointers, and not numbers that look like them."""
        listing = self._listing
        if not listing.is_label[run].any():
            return False
        if listing.symbols.index_at(address) == function:
            return address not in self._read_tables
        return len(run) > 2 or (function, address) in self._literals

    def _find_pads(self) -> None:
        listing = self._listing
        calls = np.flatnonzero(listing.is_kind(Kind.CALL, Kind.COMPUTED_CALL))
        addresses = listing.address[calls]
        for start, end, address in listing.decoder.landing_pads():
            if (pad := listing.index(address)) != NONE:
                low, high = np.searchsorted(addresses, (start, end))
                self.targets.pads |= {site: [pad] for site in calls[low:high].tolist()}
