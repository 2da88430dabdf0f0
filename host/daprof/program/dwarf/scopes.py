"""The functions of a unit, and the calls that were inlined into them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from daprof.program.cursor import Cursor
from daprof.program.dwarf.sections import intact
from daprof.program.dwarf.unit import LOW_PC, RANGES, Abbreviation, Attributes, Range, Unit

INLINED_SUBROUTINE, SUBPROGRAM = 0x1D, 0x2E


@dataclass(eq=False)
class Scope:
    unit: Unit
    entry: Attributes
    ranges: list[Range]
    depth: int  # below the entry whose descendants were read
    first_child: int | None

    def holds(self, address: int) -> bool:
        return any(low <= address < high for low, high in self.ranges)

    def inlined_at(self, address: int) -> list["Scope"]:
        """Outermost first."""
        chain: list[Scope] = []
        for scope in self._inlined:
            if chain and scope.depth <= chain[-1].depth:
                break
            if scope.holds(address):
                chain.append(scope)
        return chain

    @cached_property
    def _inlined(self) -> list["Scope"]:
        if self.first_child is None:
            return []
        return list(intact(_scopes(self.unit, self.first_child, INLINED_SUBROUTINE)))


def read_functions(unit: Unit) -> list[Scope]:
    """Those that have code."""
    return list(intact(_scopes(unit, unit.first_child, SUBPROGRAM)))


def _scopes(unit: Unit, position: int, tag: int) -> Iterator[Scope]:
    """The entries with this tag and with code, from `position` to the end of its parent."""
    cursor = Cursor(unit.sections["info"])
    data, end, depth = cursor.data, unit.end, 0
    plans: dict[int, tuple[bool, list[int] | None]] = {}
    while position < end and depth >= 0:
        code = data[position]
        position += 1
        if code > 127:
            cursor.position = position - 1
            code, position = cursor.uleb(), cursor.position
        if not code:
            depth -= 1
            continue
        if code not in plans:
            abbreviation = unit.abbreviation(code)
            plans[code] = abbreviation.has_children, _skips(unit, abbreviation, tag)
        has_children, skips = plans[code]
        if skips is None:
            cursor.position = position
            entry = unit.attributes(cursor, unit.abbreviation(code))
            position = cursor.position
            yield Scope(unit, entry, unit.ranges(entry), depth, position if has_children else None)
        for skip in skips or ():
            if skip >= 0:
                position += skip
            else:
                cursor.position = position
                unit.forms.read(cursor, ~skip)
                position = cursor.position
        depth += has_children


def _skips(unit: Unit, abbreviation: Abbreviation, tag: int) -> list[int] | None:
    """How to pass over an entry: counts of bytes, and ~form where the size varies. None for the
    entries that are wanted."""
    attributes = abbreviation.attributes
    if abbreviation.tag == tag and any(name in (LOW_PC, RANGES) for name, _, _ in attributes):
        return None
    skips: list[int] = []
    for _, form, _ in attributes:
        skip = unit.forms.sizes.get(form, ~form)
        if skips and skip >= 0 and skips[-1] >= 0:
            skip += skips.pop()
        skips.append(skip)
    return skips
