"""Scores each instrument against the exact trace."""
