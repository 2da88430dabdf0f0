"""Loading, configuring and running a program on a target."""
