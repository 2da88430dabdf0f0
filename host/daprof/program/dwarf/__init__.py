"""Reads only as much of DWARF 2 to 5 as lines and inlined frames need."""
