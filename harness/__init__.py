"""The release gate for legged-robot policies."""
