"""What a profiler costs in silicon, and what accuracy that buys."""
