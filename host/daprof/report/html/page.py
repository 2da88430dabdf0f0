"""Fills the templates."""

import base64
import hashlib
from collections import defaultdict
from importlib.resources import files
from pathlib import Path, PureWindowsPath
from typing import Any

import jinja2
from markupsafe import Markup

from daprof.analysis.annotation import Annotator, Fold
from daprof.analysis.frames import UNKNOWN_NAME
from daprof.capture.format import MAGIC
from daprof.capture.reader import Capture
from daprof.errors import DaprofError
from daprof.output_file import replacing
from daprof.profile import Profile
from daprof.report import annotation, terminal, text
from daprof.report.annotation_sources import Sources
from daprof.report.html import flame, plots
from daprof.report.html.code import Code

MOST_ROWS = 500  # of loops, and of functions
MOST_GROWTH_PLOTS = 48


def write_html(capture: Capture, path: Path, *, source: Path | None = None, **options: Any) -> str:
    """`options` are those of `Capture.profile`. Returns what the page discloses, in words."""
    sources = Sources(capture.sources, source)
    if path.is_file():
        with path.open("rb") as old:
            if old.read(len(MAGIC)).startswith((MAGIC, b"\x7fELF")):
                raise DaprofError(f"{path} is a capture or a program. Give --html another file.")
    with replacing(path) as file:
        file.write(render_html(capture, capture.profile(detail=True, **options), sources).encode())
    return "source and assembly" if sources.found else "assembly"


def render_html(capture: Capture, profile: Profile, sources: Sources) -> str:
    program, summary = capture.program, profile.summary
    annotator = Annotator(program, profile)
    code = Code(program, profile, annotator)
    # Plotly's own module would load its whole Python side.
    library = (files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8")
    scripts = [library, _asset("report.js")]
    loops = profile.loops or []
    tree = list(terminal.nested(loops, MOST_ROWS))
    marks = defaultdict(list)
    for number, trace in enumerate(profile.traces or (), 1):
        marks[trace.head].append(number)
    unknown = next((row for row in profile.functions or () if row.name == UNKNOWN_NAME), None)
    return (
        _environment()
        .get_template("page.html")
        .render(
            profile=profile,
            summary=summary,
            description=capture.description,
            program=program,
            symbols=program.flow.symbols,
            annotator=annotator,
            code=code,
            sources=sources,
            tree=tree,
            loops={loop.header: loop for _, loop in tree},
            trace_heads=marks,
            unknown=unknown,
            flame=flame.figure(profile.paths, code) if profile.paths else None,
            style=Markup(_asset("report.css")),
            scripts=[Markup(script) for script in scripts],
            digests=[_digest(script) for script in scripts],
        )
    )


def _asset(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text("utf-8")


def _digest(script: str) -> str:
    """By which the page's security policy lets this script run, and no other."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _as_text(value: object) -> object:
    plain = isinstance(value, str) and not isinstance(value, Markup)
    return text.printable(str(value)) if plain else value


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": lambda value: text.UNAVAILABLE if value is None else f"{value:,.0f}",
        "short": text.count,
        "percent": text.percent,
        "hex": lambda address: f"{address:x}",
        "basename": lambda path: PureWindowsPath(path).name,
    }
    environment.tests["fold"] = lambda row: isinstance(row, Fold)
    environment.globals |= {
        "words": annotation,
        "terminal": terminal,
        "plots": plots,
        "MOST_ROWS": MOST_ROWS,
        "MOST_GROWTH_PLOTS": MOST_GROWTH_PLOTS,
    }
    return environment
