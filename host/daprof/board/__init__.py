"""Building bitstreams, and profiling on a board over its serial link."""
