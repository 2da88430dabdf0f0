"""The data level of the trace: the address, size and direction of each access."""
