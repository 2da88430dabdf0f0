"""Turns ARM and Thumb instructions into micro-operations."""
