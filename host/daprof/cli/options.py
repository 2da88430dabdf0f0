"""Kinds of values, and options that several commands share."""

import argparse
import re
from argparse import ArgumentParser
from decimal import Decimal
from pathlib import Path
from typing import Any

from daprof_hdl.config import PRESETS

PROGRAM = "an ELF, a C file or the name of a bundled workload"
_NUMBER = re.compile(r"(\d+(?:\.\d+)?(?:e\d\d?)?) ?([kmg]?)(?:hz)?")


def number(text: str) -> int:
    """A whole number as people write it: 115200, 1_000_000, 50e6, 3M or 50MHz."""
    if found := _NUMBER.fullmatch(text.strip().lower().replace("_", "")):
        value = Decimal(found[1]) * 1000 ** " kmg".index(found[2] or " ")
        if value == int(value) < 1 << 63:
            return int(value)
    raise argparse.ArgumentTypeError(f"{text!r} is not a whole number such as 1000, 5e6 or 3M")


def positive(text: str) -> int:
    if not (value := number(text)):
        raise argparse.ArgumentTypeError("must be at least 1")
    return value


def address(text: str) -> int:
    try:
        return int(text.strip(), 0)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not an address such as 0x8000") from None


def add_top(parser: ArgumentParser) -> None:
    parser.add_argument("--top", type=positive, default=10, metavar="N", help="rows in each table")


def add_source(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--source", type=Path, metavar="DIR", help="where to find source that the capture lacks"
    )


def add_preset(parser: Any) -> None:
    parser.add_argument("--preset", choices=PRESETS, default="default", help="the profiler's sizes")
    add_no_map(parser)


def add_no_map(parser: Any) -> None:
    parser.add_argument(
        "--no-map", action="store_true", help="find loops by backward branches only"
    )


def add_programs(parser: ArgumentParser) -> None:
    parser.add_argument("programs", nargs="*", metavar="PROGRAM", help=f"{PROGRAM}; default: all")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
