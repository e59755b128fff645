"""Finding faults: before any trial, and from many."""
