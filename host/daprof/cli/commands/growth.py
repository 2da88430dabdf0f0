"""Show how each routine's cost grows with its input."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from daprof.cli.options import add_top, positive
from daprof.errors import DaprofError
from daprof.output_file import replacing
from daprof.settings import DEFAULT_CELL_BYTES

_IMAGES = (".svg", ".png", ".pdf")
_PLOTS = 3
_MOST_PANELS = 60


def add_cell(parser: ArgumentParser) -> None:
    unit = "the unit of input sizes and working sets (default: %(default)s)"
    parser.add_argument(
        "--cell", type=positive, default=DEFAULT_CELL_BYTES, metavar="BYTES", help=unit
    )


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("captures", nargs="+", type=Path, metavar="CAPTURE", help="of one ELF, with --collect data")
    add("-f", "--function", action="append", metavar="NAME", help="only this one; can be repeated")
    add_cell(parser)
    add("--contexts", action="store_true", help="a row for each call path")
    add("--json", action="store_true", help="print every row as JSON")
    add("-o", "--output", type=Path, metavar="IMAGE", help="plots: .svg, .png or .pdf")
    add_top(parser)


def main(arguments: Namespace) -> int:
    from daprof.analysis.growth.captures import growth_of
    from daprof.capture.reader import Capture
    from daprof.report.growth import growth_plot, growth_table, has_verdict
    from daprof.report.json_report import SCHEMA
    from daprof.report.text import paragraph

    paths = list({path.resolve(): path for path in arguments.captures}.values())
    if arguments.output:
        _check_image(arguments.output, paths)
    rows, gaps = growth_of(
        list(map(Capture.open, paths)), cell_bytes=arguments.cell, by_context=arguments.contexts
    )
    plotted = [row for row in rows if has_verdict(row)]
    if names := arguments.function:
        plotted = rows = [row for row in rows if row.function in names]
        if missing := set(names) - {row.function for row in rows}:
            raise DaprofError(
                f"No call of {min(missing)} was recorded from start to end. "
                "Check the name with daprof report; an inlined function has no calls."
            )
    plotted = plotted[: arguments.top]

    if arguments.output:
        from daprof.report.growth_image import plot_growth

        if not plotted:
            raise DaprofError("No routine has a verdict. Name one to plot with --function.")
        with replacing(arguments.output) as file:
            kind = arguments.output.suffix.lower()[1:]
            plot_growth(plotted[:_MOST_PANELS], arguments.cell, file, kind)
    if arguments.json:
        document = {"schema": SCHEMA, "cell_bytes": arguments.cell, "gaps": gaps, "growth": rows}
        print(json.dumps(document, default=vars))
    else:
        sections = [
            [line for gap in gaps for line in paragraph(gap, "INCOMPLETE: ")],
            growth_table(rows, arguments.cell, arguments.top),
            *map(growth_plot, plotted if names else plotted[:_PLOTS]),
        ]
        print("\n\n".join("\n".join(lines) for lines in sections if lines))
    return 0


def _check_image(path: Path, captures: list[Path]) -> None:
    if path.suffix.lower() not in _IMAGES or path.resolve() in map(Path.resolve, captures):
        raise DaprofError(f"Cannot plot into {path}. Name a new .svg, .png or .pdf file.")
