"""The accelerator of the manual's tutorial."""
