"""The PMU: event counters, and samples with a branch buffer and the call stack."""
