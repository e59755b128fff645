"""Unitree's SDK2, over DDS."""
