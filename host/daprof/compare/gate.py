"""Whether two captures can be compared, and whether the new one has regressed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from daprof.capture.reader import Capture
from daprof.compare.difference import NOTHING, Change, Difference, Row, difference
from daprof.compare.items import original
from daprof.errors import DaprofError
from daprof.program.symbols import PARAMETERS
from daprof_firmware.build import WORKLOADS

_OVERRIDE = "If that is meant, give --any-workload."


@dataclass(frozen=True, kw_only=True)
class Verdict:
    difference: Difference
    limit: float  # percent
    checked: list[Change]

    def exceeds(self, change: Change) -> bool:
        return 100 * (change.growth - change.noise) > self.limit * change.old

    @property
    def passed(self) -> bool:
        return not any(map(self.exceeds, self.checked))


def check(
    new: Capture,
    baseline: Capture,
    limit: float,
    *,
    functions: Sequence[str] = (),
    exit_status: int = 0,
    any_workload: bool = False,
) -> Verdict:
    """Raises `DaprofError` unless both are whole, good runs of one workload."""
    for capture in (new, baseline):
        for fault, remedy in run_faults(capture, exit_status):
            raise DaprofError(f"{fault}.\n{remedy}")
    found = difference(baseline, new)
    if not any_workload:
        for mismatch in mismatches(baseline, new, found):
            raise DaprofError(f"{mismatch}.\nRecord both in the same way. {_OVERRIDE}")
    checked = [change for change in found.totals if change.name != "instructions"] or found.totals
    checked = checked + [_function(name, found) for name in functions]
    return Verdict(difference=found, limit=limit, checked=checked)


def run_faults(capture: Capture, exit_status: int = 0) -> Iterator[tuple[str, str]]:
    """Each reason why its totals are not those of a whole, good run, with the remedy."""
    summary = capture.profile().summary
    if not summary.complete:
        yield f"{capture.name} is incomplete: {summary.gaps[0]}", "Make a whole capture."
    if not summary.instructions:
        yield f"{capture.name} is empty", "Make a new capture."
    if summary.exit_status not in (None, exit_status):
        yield (
            f"In {capture.name} the program exited with status {summary.exit_status}",
            f"Fix the program, or give --exit-status {summary.exit_status} if that means success.",
        )


def mismatches(old: Capture, new: Capture, found: Difference) -> Iterator[str]:
    """Each sign that the two did different work."""
    before, after = _conditions(old), _conditions(new)
    for name in before:
        if before[name] != after[name]:
            yield f"The {name} differ: {before[name]} in {old.name}, {after[name]} in {new.name}"
    names = {old.description.program, new.description.program}
    rows = found.functions or found.loops
    if (len(names) > 1 and names <= set(WORKLOADS)) or (
        _mostly_absent(rows, "old", new) and _mostly_absent(rows, "new", old)
    ):
        yield f"The programs differ: {old.name} and {new.name} spend their time in different code"


def _conditions(capture: Capture) -> dict[str, str]:
    description, outcome = capture.description, capture.outcome
    window = description.settings.window
    bounds = vars(window).items() if window else ()
    return {
        "arguments": repr(description.arguments),
        "windows": ", ".join(f"{name} {value}" for name, value in bounds if value) or "none",
        "endings": outcome.reason if outcome else "none",
    }


def _mostly_absent(rows: list[Row], side: str, other: Capture) -> bool:
    """Whether most of one side's time is in functions that the other program does not even hold."""
    held = {original(function.name) for function in other.program.symbols.functions}
    costs = [(row, getattr(row.change, side)) for row in rows]
    absent = (n for row, n in costs if not (row.old and row.new) and row.change.name not in held)
    return 2 * sum(absent) > sum(n for _, n in costs)


def _function(name: str, found: Difference) -> Change:
    """With its callees. A C++ name needs its parameters only when it is overloaded."""
    rows = [row for row in found.functions if row.change.name == original(name)]
    rows = rows or [row for row in found.functions if PARAMETERS.sub("", row.change.name) == name]
    if found.function_unit != "cycles" or not found.functions:
        raise DaprofError("--function needs cycles by function. Use --collect timing or samples.")
    if len(rows) > 1:
        raise DaprofError(f"{len(rows)} functions are named {name!r}. Check one of their callers.")
    if not (rows and rows[0].old and rows[0].new):
        raise DaprofError(
            f"{name!r} was not seen to run in both captures. It may be misspelled or inlined."
        )
    old, new = (item.inclusive or NOTHING for item in (rows[0].old, rows[0].new))
    return Change.between(name, old, new)
