"""Shared memory on one computer. fixtures/rigs/shared_memory.h gives the layout to a driver in C or C++."""
