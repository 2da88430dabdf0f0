"""Pins, clocks and timing constraints of boards."""
