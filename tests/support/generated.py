"""Runs the Verilog that `daprof generate` writes, as a user's own bench would."""

import os
import re
import subprocess

from daprof_hdl.ip.address_map import BUS_REGISTERS, State
from daprof_sim.records import LAYOUT, WORDS
from daprof_sim.tools import ICARUS


def run_tool(tool, folder, *command):
    """Returns what it printed, having checked that it had no complaint."""
    environment = {**os.environ, "PATH": tool.search_path()}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def icarus(folder, *arguments):
    run_tool(ICARUS, folder, "iverilog", "-o", "bench.vvp", *arguments)
    return run_tool(ICARUS, folder, "vvp", "-n", "bench.vvp")


# The plain port, a Wishbone initiator, and receivers for either kind of link.
_BENCH = """
`default_nettype none
module bench;
  reg clk = 0, rst = 0, cyc = 0, we = 0;
  reg [11:0] adr = 0;
  reg [3:0] sel = 0;
  reg [31:0] written = 0, word;
  reg [{top}:0] retire = 0, cycles [0:{last}];
  wire [31:0] read;
  wire ack;
  integer n;
  always #5 clk = !clk;
`ifdef UART
  wire tx;
  reg [7:0] got;
  always @(negedge tx) begin
    #40 repeat (8) #80 got = {{tx, got[7:1]}};
    #80 if (tx) $display("byte %0d", got);
  end
`else
  wire valid;
  wire [7:0] got;
  reg ready = 0;
  always @(posedge clk) begin
    if (valid && ready) $display("byte %0d", got);
    ready <= ($random & 7) != 0;
  end
`endif
  daprof block(.clk(clk), .rst(rst), {ports},
    .wb_cyc_i(cyc), .wb_stb_i(cyc), .wb_we_i(we), .wb_adr_i(adr), .wb_sel_i(sel),
    .wb_dat_i(written), .wb_dat_o(read), .wb_ack_o(ack),
`ifdef UART
    .uart_tx(tx));
`else
    .link_valid(valid), .link_ready(ready), .link_data(got));
`endif
  task access(input [13:0] offset, input [3:0] lanes, input [31:0] value);
    @(negedge clk) {{cyc, we, adr, sel, written}} = {{1'b1, |lanes, offset[13:2], lanes, value}};
    do @(posedge clk) word = read; while (ack !== 1);
    @(negedge clk) cyc = 0;
  endtask
  task show(input [13:0] offset);
    access(offset, 0, 0);
    $display("word %0d", word);
  endtask
  task until_ready;
    do #320 access({status}, 0, 0); while (word[1:0] !== {ready});
  endtask
  task feed(input integer count);
    for (n = 0; n < count; n = n + 1) @(negedge clk) retire = cycles[n];
    @(negedge clk) retire = 0;
  endtask
  task reset;
    @(negedge clk) rst = 1;
    @(negedge clk) rst = 0;
  endtask
  initial #2000000 $fatal(1, "the bench timed out");
  initial begin
    $readmemh("cycles.hex", cycles);
    {script}
    #2000 $finish;
  end
endmodule
"""


def offset(name):
    return 4 * BUS_REGISTERS[name].word


def write(where, value, lanes=15):
    return f"access({offset(where) if isinstance(where, str) else where}, {lanes}, 'h{value:x});"


def run_script(folder, script, cycles, *, uart):
    """Runs calls of the bench's tasks on daprof.v. Returns the link's bytes and the words shown.

    A UART must take eight cycles for a bit.
    """
    ports = (f".retire_{name}(retire[{f.offset} +: {f.width}])" for name, f in LAYOUT)
    bench = _BENCH.format(
        top=32 * WORDS - 1,
        last=len(cycles) - 1,
        ports=", ".join(ports),
        status=offset("status"),
        ready=State.READY.value,
        script="\n".join(script),
    )
    (folder / "bench.sv").write_text(bench)
    (folder / "cycles.hex").write_text("\n".join(row.tobytes()[::-1].hex() for row in cycles))
    printed = icarus(folder, "-g2012", *["-DUART"] * uart, "bench.sv", "daprof.v")
    sent, words = (re.findall(rf"^{name} (.*)", printed, re.M) for name in ("byte", "word"))
    return bytes(map(int, sent)), list(map(int, words))
