"""The profile as one page that needs no network."""
