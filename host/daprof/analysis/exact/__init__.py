"""The exact profile, from the decoded trace."""
