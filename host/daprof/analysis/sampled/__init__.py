"""What samples say of a program."""
