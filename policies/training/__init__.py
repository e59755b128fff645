"""The trainer of the reference policies. It needs the `torch` extra."""
