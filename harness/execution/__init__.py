"""Trials in, traces out: in this process, on a pool of workers or on a cluster.

This imports nothing, so that a pool can start its workers while the parent is still loading the engines.
"""
