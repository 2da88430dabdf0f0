"""Renderings of a profile."""
