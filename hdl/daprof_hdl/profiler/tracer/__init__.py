"""The tracer: predicts each step, and sends what it got wrong."""
