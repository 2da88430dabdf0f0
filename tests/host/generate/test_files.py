"""`daprof generate` and `daprof ip` on bad input, and the page that describes the block."""

import re
import shutil
from pathlib import Path

import pytest
from amaranth import Fragment

from daprof.generate import files
from daprof.generate.header import fields_of
from daprof.generate.presets import block_config
from daprof.generate.verilog import ports
from daprof_firmware.build import build_sources
from daprof_hdl.ip.address_map import BUS_REGISTERS
from daprof_hdl.ip.block import Block
from daprof_hdl.ip.taps import TAPS

PAGE = (Path(__file__).parents[3] / "docs" / "integration.md").read_text()


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("generate -o mine.v", "mine.h exists, and daprof did not write it"),
        ("generate -o mine.h", "End it in .v"),
        ("generate -o nowhere/a.v", "Cannot write"),
        ("generate -o a.v --tap z80", "Choose from plain, arm9"),
        ("generate -o a.v --baud 9M", "6,250,000 baud at most"),
        ("ip writes crc --preset small --collect samples", "lacks the hardware"),
        ("ip writes crc --preset small --from main", "lacks the hardware"),
        ("ip fill crc", "not an ELF"),
        ("ip fill mine.h", "not an ELF"),
        ("ip", "required"),
    ],
)
def test_bad_input_changes_no_file(daprof, words, cause):
    Path("mine.h").write_text("int mine;")
    result = daprof(*words.split())
    assert (result.status, contents()) == (2, {"mine.h": b"int mine;"})
    assert cause in result.err


def test_a_failure_keeps_all_three_earlier_files(daprof, generated, monkeypatch):
    for path in generated("small").glob("daprof.*"):
        shutil.copy(path, ".")
    before = contents()

    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(files, "render_verilog", lambda block: Fragment.get(block, None))
    monkeypatch.setattr(files, "render_constraints", fail)
    result = daprof("generate", "--preset", "small", "-o", "daprof.v")
    assert "No space" in result.err
    assert contents() == before


def test_fill_changes_only_the_table_and_can_be_repeated(daprof, generated):
    def link(definition, *flags):
        body = "int main(void) { return daprof_start(0x80000000u, DAPROF_ROUTE_LINK); }"
        Path("main.c").write_text(f'#include "daprof.h"\n{definition};\n{body}')
        shutil.copy(build_sources(["main.c"], flags=[f"-I{generated('small')}", *flags]), "a.elf")
        return Path("a.elf").read_bytes()

    linked, writes = (
        link("DAPROF_DEFINE_SETUP"),
        daprof("ip", "writes", "a.elf", "--preset", "small"),
    )
    mode = Path("a.elf").stat().st_mode
    assert daprof("ip", "fill", "a.elf", "--no-map").status == 0
    assert daprof("ip", "fill", "a.elf").status == 0
    assert daprof("ip", "writes", "a.elf", "--preset", "small") == writes
    assert Path("a.elf").stat().st_mode == mode
    filled = Path("a.elf").read_bytes()
    changed = [n for n, (old, new) in enumerate(zip(linked, filled, strict=True)) if old != new]
    count = writes.out.count("\n")
    assert 12 * (count - 1) < changed[-1] - changed[0] < 4 + 12 * count

    linked = link("DAPROF_DEFINE_SETUP", "-DDAPROF_SETUP_WRITES=2")
    assert "Raise DAPROF_SETUP_WRITES" in daprof("ip", "fill", "a.elf").err
    assert Path("a.elf").read_bytes() == linked
    Path("plain.c").write_text("int main(void) { return 0; }")
    shutil.copy(build_sources(["plain.c"]), "a.elf")
    assert "has no daprof_setup" in daprof("ip", "fill", "a.elf").err


def table(heading):
    """The cells of the first table under a heading of the page."""
    rows = re.search(r"(?:^\|.*\n)+", PAGE.split(f"# {heading}\n")[1], re.M)[0].splitlines()
    return [[cell.strip() for cell in row.strip("|").split("|")] for row in rows[2:]]


def names(cell):
    return re.findall(r"`(\w+)`", cell)


@pytest.mark.parametrize("tap", TAPS)
def test_the_page_lists_each_port(tap):
    block = Block(block_config("small"), TAPS[tap])
    Fragment.get(block, None)
    shared = [
        (name, f"{way}put", int(bits))
        for cell, way, bits, _ in table("Ports")
        for name in names(cell)
    ]
    own = [
        (name, "input", int(bits))
        for cell, bits, *_ in table(f"`--tap {tap}`")
        for name in names(cell)
    ]
    assert sorted(shared + own) == sorted([*ports(block), ("uart_tx", "output", 1)])


def test_the_page_lists_each_register():
    def bits(field):
        last = field.offset + field.width - 1
        return f"{last}:{field.offset}" if field.width > 1 else f"{last}"

    assert [row[:4] for row in table("Registers")[:-1]] == [
        [
            f"{4 * register.word:#05x}",
            f"`{name}`",
            "R" if register.readable else "W",
            ", ".join(f"`{n}` {bits(f)}" for n, f in fields_of(register.shape).items()),
        ]
        for name, register in BUS_REGISTERS.items()
    ]
