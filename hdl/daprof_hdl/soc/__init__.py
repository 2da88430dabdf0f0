"""The core with its caches, peripherals and debug unit."""
