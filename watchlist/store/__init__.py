"""Everything kept in Redis. Nothing here needs NumPy, so commands that only read start quickly."""
