"""The C runtime, the bundled workloads, and their build."""
