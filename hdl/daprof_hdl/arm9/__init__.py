"""A five-stage ARMv5TE core."""
