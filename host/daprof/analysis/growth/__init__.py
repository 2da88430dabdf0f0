"""Input-sensitive profiles: how cost grows with the data read, and what loops move."""
