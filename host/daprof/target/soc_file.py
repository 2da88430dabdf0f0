"""Reads the TOML file of `--soc`. docs/simulation.md describes it."""

import difflib
import itertools
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from daprof.errors import DaprofError
from daprof.program.elf import ADDRESS_SPACE
from daprof.target.system import PERIPHERAL_SIZE
from daprof_sim.accelerator import Accelerator, find_design
from daprof_sim.soc import Region, Stub

MAX_BYTES = 1 << 20
MAX_DEVICES = 1024
NUMBER = re.compile(r"(0x[0-9a-f_]+|[0-9][0-9_]*) *(?:([kmg])i?b?)?")
UNITS = {None: 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}

Check = Callable[[object], object]  # returns the value to use, or raises ValueError(what is needed)


def _number(
    low: int, high: int, needed: str, fits: Callable[[int], bool] = lambda _: True
) -> Check:
    def check(value: object) -> int:
        if isinstance(value, str) and (match := NUMBER.fullmatch(value.strip().lower())):
            digits = match[1].replace("_", "")
            value = int(digits, 16 if "x" in digits else 10) * UNITS[match[2]]
        if type(value) is not int or not low <= value <= high or not fits(value):
            raise ValueError(needed)
        return value

    return check


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false, without quotes")
    return value


def _values(value: object) -> tuple[object, ...]:
    word = _number(0, ADDRESS_SPACE - 1, "a 32-bit number, or a list of them")
    return tuple(map(word, value if isinstance(value, list) and value else [value]))


CACHE = _number(64, 1 << 20, 'a power of two from 64 to "1M"', lambda n: n.bit_count() == 1)
WAIT_STATES = _number(0, 1000, "a whole number from 0 to 1000")
DEVICE = {
    "name": str,
    "base": _number(0, ADDRESS_SPACE - 4, "a 32-bit multiple of 4", lambda n: n % 4 == 0),
    "size": _number(4, ADDRESS_SPACE, 'a multiple of 4, such as "64K"', lambda n: n % 4 == 0),
    "wait_states": WAIT_STATES,
}
TABLES: dict[str, dict[str, Check]] = {
    "memory": DEVICE | {"burst_wait_states": WAIT_STATES, "cached": _switch, "writable": _switch},
    "stub": DEVICE | {"values": _values},
    "accelerator": {key: DEVICE[key] for key in ("name", "base", "size")} | {"design": find_design},
}
SETTINGS = {
    "instruction_cache": CACHE,
    "data_cache": CACHE,
    "peripheral_base": _number(
        0, ADDRESS_SPACE - PERIPHERAL_SIZE, "a 32-bit multiple of 0x1000", lambda n: n % 4096 == 0
    ),
}


def read_soc_file(path: Path) -> dict[str, Any]:
    """The fields of `System` that the file gives."""
    document = _parse(path)
    if not document:
        raise DaprofError(f"{path} sets nothing. Add a [[memory]] or a [[stub]], or drop --soc.")
    memory, stubs, accelerators = (_devices(path, kind, document.pop(kind, [])) for kind in TABLES)
    given = _checked(str(path), document, SETTINGS | dict.fromkeys(TABLES, str))
    apart = dict(memory)  # a stub may lie over memory, and then takes its place
    if "peripheral_base" in given:
        apart["peripheral_base"] = {"base": given["peripheral_base"], "size": PERIPHERAL_SIZE}
    _check_apart(path, apart)
    _check_apart(path, stubs | accelerators)
    if memory:
        given["regions"] = [Region(**fields) for fields in memory.values()]
    given["accelerators"] = [Accelerator(**fields) for fields in accelerators.values()]
    return given | {"stubs": [Stub(**fields) for fields in stubs.values()]}


def _parse(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise DaprofError(f"{path} is over 1 MB. Give --soc the TOML file of the system.")
        return tomllib.loads(data.decode("utf-8-sig"))
    except OSError as error:
        raise DaprofError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise DaprofError(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
    except RecursionError:
        raise DaprofError(f"{path} nests too deeply. Check its brackets.") from None
    except ValueError as error:
        raise DaprofError(
            f"{path} is not valid TOML: {error}.\n"
            'Write settings like base = 0x8000 and size = "64K", under [[memory]] or [[stub]].'
        ) from None


def _devices(path: Path, kind: str, tables: object) -> dict[str, dict[str, Any]]:
    """The fields of each table, by a label for messages."""
    tables = tables if isinstance(tables, list) else [tables]
    if len(tables) > MAX_DEVICES:
        raise DaprofError(f"{path} has over {MAX_DEVICES} [[{kind}]] tables. Join some of them.")
    devices = {}
    for number, table in enumerate(tables, 1):
        if not isinstance(table, dict):
            raise DaprofError(f"{path}: {kind} must be a table. Start each with [[{kind}]].")
        label = f"[[{kind}]] {number}" + (f" ({table['name']!r})" if "name" in table else "")
        devices[label] = fields = _checked(f"{path}, {label}", table, TABLES[kind])
        fields.pop("name", None)
        for key in ("base", "size"):
            if key not in fields:
                raise DaprofError(f"{path}, {label}: {key} is missing. Give a base and a size.")
        if "design" in TABLES[kind].keys() - fields.keys():
            raise DaprofError(f'{path}, {label}: design is missing. Give it as "module:Class".')
        if fields["base"] + fields["size"] > ADDRESS_SPACE:
            raise DaprofError(f"{path}, {label}: it ends past 0xffffffff. Reduce its size.")
    return devices


def _checked(place: str, table: dict[str, Any], checks: dict[str, Check]) -> dict[str, Any]:
    fields = {}
    for key, value in table.items():
        if key not in checks:
            near = difflib.get_close_matches(key.lower(), checks, 1)
            hint = f"Did you mean {near[0]}?" if near else f"Use {', '.join(checks)}."
            if key in SETTINGS:
                hint = "Move it above the first table."
            raise DaprofError(f"{place}: there is no setting {key!r} here. {hint}")
        try:
            fields[key] = checks[key](value)
        except ValueError as error:
            raise DaprofError(f"{place}: {key} is {value!r:.60}. It must be {error}.") from None
    return fields


def _check_apart(path: Path, devices: dict[str, dict[str, Any]]) -> None:
    ordered = sorted(devices, key=lambda label: devices[label]["base"])
    for low, high in itertools.pairwise(ordered):
        if devices[low]["base"] + devices[low]["size"] > devices[high]["base"]:
            raise DaprofError(
                f"{path}: {low} overlaps {high} at {devices[high]['base']:#x}. "
                "Correct a base or a size."
            )
