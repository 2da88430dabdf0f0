"""DAProf: the loop profiler."""
