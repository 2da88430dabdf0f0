"""Two captures side by side, and the verdict on them."""
