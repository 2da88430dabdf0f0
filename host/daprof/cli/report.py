"""`daprof report`."""

from argparse import Namespace

from daprof.capture.reader import Capture
from daprof.report.json_report import render_json
from daprof.report.terminal import render_text


def main(arguments: Namespace) -> int:
    profile = Capture.open(arguments.capture).profile(
        arguments.basis, detail=arguments.detail, aim=arguments.aim, by_height=arguments.by_height
    )
    print(render_json(profile) if arguments.json else render_text(profile, arguments.top))
    return 0
