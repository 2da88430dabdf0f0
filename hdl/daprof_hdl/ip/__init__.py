"""The profiler as a block for any SoC: a tap, a Wishbone port and a link."""
