"""The profiler in a SoC of the user's: its files, its setup, and captures of its bytes."""
