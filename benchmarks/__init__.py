"""Timings, kept out of the tests. docs/performance.md has the commands and the results."""
