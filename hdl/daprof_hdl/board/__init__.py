"""What a board adds to the system and the profiler: the serial link and the top level."""
