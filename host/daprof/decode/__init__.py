"""From each instrument's packets to what it measured."""
