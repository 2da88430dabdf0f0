"""Follows a program through its TRACE packets."""
