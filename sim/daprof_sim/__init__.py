"""Verilator models of the gateware, and cocotb drivers and monitors."""
