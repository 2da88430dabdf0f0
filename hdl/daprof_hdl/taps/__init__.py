"""Adapters from a core's own signals to the retire bus."""
