"""The functions of a unit, and the calls that were inlined into them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from daprof.program.cursor import Cursor
from daprof.program.dwarf.unit import LOW_PC, RANGES, Abbreviation, Attributes, Range, Unit

INLINED_SUBROUTINE, SUBPROGRAM = 0x1D, 0x2E


@dataclass
class Scope:
    entry: Attributes
    ranges: list[Range]
    inlined: list["Scope"] = field(default_factory=list)

    def holds(self, address: int) -> bool:
        return any(low <= address < high for low, high in self.ranges)


def read_functions(unit: Unit) -> Iterator[Scope]:
    """Each function that has code. Its inlined calls are complete once the next is given."""
    cursor = Cursor(unit.sections["info"])
    data, position = cursor.data, unit.first_child
    plans: dict[int, tuple[Abbreviation, list[int] | None]] = {}
    around: list[Scope | None] = [None]
    while position < unit.end and around:
        code = data[position]
        position += 1
        if code > 127:
            cursor.position = position - 1
            code, position = cursor.uleb(), cursor.position
        if not code:
            around.pop()
            continue
        if code not in plans:
            plans[code] = unit.abbreviation(code), _skips(unit, unit.abbreviation(code))
        abbreviation, skips = plans[code]
        scope = around[-1]
        if skips is None:
            cursor.position = position
            entry = unit.attributes(cursor, abbreviation)
            position, inner = cursor.position, Scope(entry, unit.ranges(entry))
            if abbreviation.tag == SUBPROGRAM:
                yield inner
            elif scope:
                scope.inlined.append(inner)
            scope = inner
        else:
            for skip in skips:
                if skip >= 0:
                    position += skip
                else:
                    cursor.position = position
                    unit.forms.read(cursor, ~skip)
                    position = cursor.position
        if abbreviation.has_children:
            around.append(scope)


def _skips(unit: Unit, abbreviation: Abbreviation) -> list[int] | None:
    """How to pass over an entry: counts of bytes, and ~form where the size varies. None for the
    entries that are wanted."""
    has_code = any(name in (LOW_PC, RANGES) for name, _, _ in abbreviation.attributes)
    if abbreviation.tag == INLINED_SUBROUTINE or (abbreviation.tag == SUBPROGRAM and has_code):
        return None
    skips: list[int] = []
    for _, form, _ in abbreviation.attributes:
        skip = unit.forms.sizes.get(form, ~form)
        if skips and min(skip, skips[-1]) >= 0:
            skip += skips.pop()
        skips.append(skip)
    return skips
