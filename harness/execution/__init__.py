"""Trials in, traces out: in this process or on a pool of workers.

This imports nothing, so that a pool can start its workers while the parent is still loading the engines.
"""
