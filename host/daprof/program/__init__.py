"""What an ELF says: its image, symbols, source lines and control flow."""
