"""Print a function's source and assembly with counts, cycles and stalls."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from daprof.cli.options import add_source
from daprof.errors import DaprofError

if TYPE_CHECKING:
    from daprof.profile import Profile
    from daprof.program.elf import Program


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("capture", type=Path, metavar="CAPTURE")
    add("function", metavar="FUNCTION", help="its name, or an address within it")
    add("--basis", choices=["trace", "samples"], help="use only this instrument")
    add("--all", action="store_true", help="also list the instructions that cost nothing")
    add_source(parser)


def main(arguments: Namespace) -> int:
    from daprof.analysis.annotation import Annotator
    from daprof.capture.reader import Capture
    from daprof.report.annotation import render_annotation
    from daprof.report.annotation_sources import Sources

    capture = Capture.open(arguments.capture)
    sources = Sources(capture.sources, arguments.source)
    program, profile = capture.program, capture.profile(arguments.basis, detail=True)
    annotator = Annotator(program, profile)
    if not annotator.unit:
        raise DaprofError(
            f"{capture.name} has no figures for lines: it holds no trace and no sample. "
            "Run the program again with --collect timing or samples."
        )
    address = _find(program, profile, arguments.function.strip())
    annotation = annotator.annotate(address, fold=not arguments.all)
    if not (annotation.cost.total or arguments.all):
        seen = "has no sample" if annotator.basis == "samples" else "was not seen to run"
        raise DaprofError(
            f"{annotation.function.name} {seen} in {capture.name}. "
            "`daprof report` lists the functions that did; --all lists this one anyway."
        )
    print(render_annotation(annotation, annotator, profile, sources, program.flow.symbols))
    return 0


def _find(program: "Program", profile: "Profile", name: str) -> int:
    """Of namesakes, the only one that ran."""
    from daprof.target.setup import address_in

    ran = [row.address for row in profile.functions or () if row.name == name]
    if len(ran) == 1 and ran[0] is not None:
        return ran[0]
    try:
        address = address_in(program, name)
    except DaprofError:
        lines = profile.lines or ()
        if hosts := dict.fromkeys(x.function for x in lines if x.function and name in x.inlined):
            raise DaprofError(
                f"{name} is inlined. Annotate what holds it: {', '.join([*hosts][:4])}."
            ) from None
        raise
    if not program.flow.symbols.function_at(address):
        raise DaprofError(f"{name} is not a function of {program.name}, nor within one.")
    return address
