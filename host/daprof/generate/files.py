"""Writes the three files of `daprof generate`."""

from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path

from daprof.errors import DaprofError
from daprof.generate.header import render_header
from daprof.generate.presets import block_config
from daprof.generate.verilog import render_constraints, render_verilog
from daprof.output_file import replacing
from daprof.settings import DEFAULT_CLOCK_HZ
from daprof_hdl.board.uart import LEAST_DIVISOR, Transmitter
from daprof_hdl.ip.block import Block
from daprof_hdl.ip.taps import TAPS

_MARK = "Written by daprof"


def generate(
    output: Path,
    *,
    preset: str = "default",
    tap: str = "plain",
    baud: int | None = None,
    clock_hz: int = DEFAULT_CLOCK_HZ,
) -> list[Path]:
    """Writes the Verilog, and the header and constraints beside it. With a `baud` it has a UART."""
    if tap not in TAPS:
        raise DaprofError(f"There is no tap {tap!r}. Choose from {', '.join(TAPS)}.")
    if baud and baud > clock_hz // LEAST_DIVISOR:
        raise DaprofError(
            f"A clock of {clock_hz:,} Hz carries {clock_hz // LEAST_DIVISOR:,} baud at most. "
            "Lower --baud, or give --clock."
        )
    if output.suffix.lower() not in (".v", ".sv"):
        raise DaprofError(f"{output} is no name for Verilog. End it in .v, as in daprof.v.")
    paths = [output, output.with_suffix(".h"), output.with_suffix(".sdc")]
    for path in paths:
        _check_is_ours(path)

    config = block_config(preset)
    options = f"--preset {preset} --tap {tap} --clock {clock_hz}" + f" --baud {baud}" * bool(baud)
    origin = f"{_MARK} {version('daprof')}: daprof generate {options}"
    # No file takes its name until all are written.
    with ExitStack() as stack:
        opened = [stack.enter_context(replacing(path)) for path in paths]
        uart = Transmitter(clock_hz=clock_hz, baud=baud) if baud else None
        block = Block(config, TAPS[tap], uart)
        texts = [
            f"// {origin}\n{render_verilog(block)}",
            f"/* {origin} */\n{render_header(config)}",
            f"# {origin}\n{render_constraints(block, clock_hz)}",
        ]
        for file, text in zip(opened, texts, strict=True):
            file.write(text.encode())
            file.flush()
    return paths


def _check_is_ours(path: Path) -> None:
    """`-o soc.v` must not cost the user their own soc.v, soc.h or soc.sdc."""
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(4096)
        if start and _MARK.encode() not in start:
            raise DaprofError(
                f"{path} exists, and daprof did not write it. Remove it, or give another -o."
            )
