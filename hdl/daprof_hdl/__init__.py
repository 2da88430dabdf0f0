"""The gateware: the profiler, an ARM9-like core, and the taps between them."""
