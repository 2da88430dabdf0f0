"""Score the loop table and the sampler against the exact trace."""

import json
from argparse import ArgumentParser, Namespace

from daprof.cli.options import add_preset, add_programs


def configure(parser: ArgumentParser) -> None:
    add_programs(parser)
    add_preset(parser)


def main(arguments: Namespace) -> int:
    from daprof.accuracy.loops import summarize, worst
    from daprof.accuracy.trial import run_trials, table_settings
    from daprof.report.scores import render_loop_scores, render_sample_scores
    from daprof_firmware.build import WORKLOADS

    table = table_settings(arguments.preset, loop_map=not arguments.no_map)
    programs = arguments.programs or list(WORKLOADS)
    trials = list(run_trials(programs, [table], samples=table.config.sampler))
    loops = [(trial.program, score) for trial in trials if (score := trial.loops[0])]
    samples = [(trial.program, trial.samples) for trial in trials if trial.samples]
    if arguments.json:
        scores = [score for _, score in loops]
        document = {
            "preset": arguments.preset,
            "loop_map": table.loop_map,
            "programs": [vars(trial) | {"loops": trial.loops[0]} for trial in trials],
            "mean": summarize(scores) if scores else None,
            "worst": worst(scores) if scores else None,
        }
        print(json.dumps(document, default=vars))
        return 0
    source = "the loop map" if table.loop_map else "discovery alone"
    print(f"DAProf: accuracy over the ten hottest loops, preset {arguments.preset}, {source}")
    print(render_loop_scores(loops) if loops else "No loop ran.")
    if samples:
        print(f"\n{render_sample_scores(samples)}")
    return 0
