"""Print the profile in a capture."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from daprof.cli.commands.growth import add_cell
from daprof.cli.options import add_source, add_top
from daprof.cli.status import say


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("capture", type=Path, metavar="CAPTURE")
    add("--basis", choices=["trace", "table", "samples"], help="use only this instrument")
    add("--json", action="store_true", help="print every row as JSON")
    add("--html", type=Path, metavar="FILE", help="write the whole profile as one offline page")
    add("--aim", metavar="EVENT", help="choose hot traces to cover this event")
    add("--by-height", action="store_true", help="infer sampled call paths from pc and sp alone")
    add("--detail", action="store_true", help="add lines, blocks and edges, and whole hot traces")
    add_cell(parser)
    add_top(parser)
    add_source(parser)


def main(arguments: Namespace) -> int:
    from daprof.capture.reader import Capture
    from daprof.report.details import render_details
    from daprof.report.json_report import render_json
    from daprof.report.terminal import render_text

    capture = Capture.open(arguments.capture)
    options = {"basis": arguments.basis, "aim": arguments.aim, "by_height": arguments.by_height}
    options["cell_bytes"] = arguments.cell
    if arguments.html:
        from daprof.report.html.page import write_html

        held = write_html(capture, arguments.html, source=arguments.source, **options)
        say(f"wrote {arguments.html}, which holds the {held} of the code that ran")
        if not arguments.json:
            return 0
    profile = capture.profile(detail=arguments.detail, **options)
    if arguments.json:
        print(render_json(profile))
    elif arguments.detail:
        details = render_details(profile, capture.program, arguments.top)
        print(render_text(profile, arguments.top) + details)
    else:
        print(render_text(profile, arguments.top))
    return 0
