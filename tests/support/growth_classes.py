"""The growth that the `growth` workload's comments give for its routines."""

import re

from daprof_firmware.build import WORKLOAD_FOLDER

BUILDS = [(thumb, optimize) for thumb in (False, True) for optimize in "2s"]
_COMMENTED = re.compile(r"/\* (n(?: log n|\^[\d.]*\d)?)[ :.].*\n\w+ \w+ (\w+)\(")


def known(source):
    return {name: model for model, name in _COMMENTED.findall(source.read_text())}


def classes(capture):
    return {row.function: row.model for row in capture.profile().growth}


KNOWN = known(WORKLOAD_FOLDER / "growth.c")
assert len(KNOWN) == 15
