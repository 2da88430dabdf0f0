"""Parses the command line."""

import argparse
import pkgutil
from importlib import import_module
from typing import NoReturn

from daprof.cli import commands
from daprof.cli.status import failure_status, say


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        say(f"{message}\nSee: {self.prog} --help")
        self.exit(failure_status(self.prog.split()[-1]))


def parse(argv: list[str]) -> argparse.Namespace:
    """`main` is the command's. For one that runs a program, what follows `--` is `arguments`."""
    parser = Parser(prog="daprof", description="Profile firmware at no cost in cycles.")
    choices = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for _, name, _ in pkgutil.iter_modules(commands.__path__):
        module = import_module(f"{commands.__name__}.{name}")
        command = choices.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.set_defaults(main=module.main)
        module.configure(command)

    chosen = choices.choices.get(argv[0], parser) if argv else parser
    runs = chosen.get_default("arguments") is not None
    split = argv.index("--") if runs and "--" in argv else len(argv)
    arguments, extra = parser.parse_known_args(argv[:split])
    if extra:
        hint = " (the program's own go after --)" * runs
        chosen.error(f"unknown arguments: {' '.join(extra)}{hint}")
    arguments.arguments = argv[split + 1 :]
    return arguments
