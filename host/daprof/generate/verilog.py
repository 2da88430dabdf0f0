"""The block as one Verilog file, and its timing constraints."""

import re
from textwrap import dedent

from amaranth import Shape
from amaranth.lib.wiring import In

from daprof_hdl.ip.block import Block
from daprof_sim.model import to_verilog

TOP = "daprof"
_PORT_SHARE = 0.3  # of a cycle, for the user's logic on each side of a port

_LONGEST_LOOP = 2048  # Yosys lets a loop's variable reach 4,000 at most

# What Yosys writes is legal, but not in the style that Verilator asks for.
_WAIVED = "WIDTH ASCRANGE CASEINCOMPLETE CASEOVERLAP UNOPTFLAT UNSIGNED CMPCONST TIMESCALEMOD"
_ZEROS = re.compile(r"  initial begin\n(?: +(\S+ ?)\[(\d+)\] = (\d+)'h0+;\n)++ +end\n")
_REMARKS = re.compile(r"^ *\(\* (?:enum_\w+|generator|top) = .*\*\)\n", re.MULTILINE)
# Amaranth gives each field of a struct a wire of its own, such as `\step.pc`, that nothing reads.
_ALIASES = re.compile(
    r"^  (?:wire (?:signed )?(?:\[\S+\] )?|assign )\\[\w$]+(?:\.(?!cc:)|\[).*\n", re.MULTILINE
)
_SUBMODULE = re.compile(rf"\\{TOP}(\.\S+) ")
_WAKER = re.compile(r"\\\$auto\$verilog_backend\S+ ")
_BARE_ALWAYS = re.compile(r"always @\*\n +(.*;)\n")


def ports(block: Block) -> list[tuple[str, str, int]]:
    """The name, direction and width of each."""
    return [("clk", "input", 1), ("rst", "input", 1)] + [
        (name, "input" if member.flow == In else "output", Shape.cast(member.shape).width)
        for name, member in block.signature.members.items()
    ]


def render_verilog(block: Block) -> str:
    text = _ALIASES.sub("", _REMARKS.sub("", to_verilog(block, TOP)))
    text = _SUBMODULE.sub(lambda found: TOP + re.sub(r"\W", "_", found[1]) + " ", text)
    text = _run_at_time_zero(_ZEROS.sub(_zeroing_loops, text))
    lines = [
        f"// The module is `{TOP}`. Its memories must hold zeros at power-up, as `initial` says.",
        "// `rst` is synchronous and active high. The ports:",
        "//",
        *(
            f"//   {direction:6} {f'[{width - 1}:0]' * (width > 1):6} {name}"
            for name, direction, width in ports(block)
        ),
        "",
        "/* verilator lint_save */",
        *(f"/* verilator lint_off {warning} */" for warning in _WAIVED.split()),
        text,
        "/* verilator lint_restore */\n",
    ]
    return "\n".join(lines)


def _zeroing_loops(found: re.Match[str]) -> str:
    """In place of a line for each word of a memory."""
    memory, depth, width = found[1], int(found[2]) + 1, found[3]
    return "".join(
        f"  initial begin : zero_{found.start() + first // _LONGEST_LOOP}\n"
        "    integer n;\n"
        f"    for (n = 0; n < {min(_LONGEST_LOOP, depth - first)}; n = n + 1) "
        f"{memory}[{first} + n] = {width}'h0;\n"
        "  end\n"
        for first in range(0, depth, _LONGEST_LOOP)
    )


def _run_at_time_zero(text: str) -> str:
    """An `always @*` gives X until an input changes.

    Yosys wakes most of them by a variable's initial value, which is no event in SystemVerilog.
    """
    text = _WAKER.sub("wake", text).replace("reg wake = 0;", "reg wake;\n  initial wake = 0;")
    return _BARE_ALWAYS.sub(r"always @* begin\n    if (wake) begin end\n    \1\n  end\n", text)


def render_constraints(block: Block, clock_hz: int) -> str:
    period = 1e9 / clock_hz
    text = dedent(f"""\
        # For `{TOP}` as the top level. Inside a SoC, the constraint on the SoC's clock is enough:
        # the block has one clock, and no false or multicycle path.
        create_clock -name clk -period {period:.3f} [get_ports clk]
        """)
    for name, direction, width in ports(block)[1:]:
        pins = f"{{{name}[*]}}" if width > 1 else name
        text += f"set_{direction}_delay -clock clk {_PORT_SHARE * period:.3f} [get_ports {pins}]\n"
    return text
