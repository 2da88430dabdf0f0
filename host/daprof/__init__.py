"""Run programs beside the profiler RTL and turn captures into profiles."""
