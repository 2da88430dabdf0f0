"""What the program would gain if some of its loops were hardware."""
