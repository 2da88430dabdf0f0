"""The capture file and the packets in it."""
