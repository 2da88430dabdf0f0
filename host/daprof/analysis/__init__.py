"""From decoded measurements to a profile."""
