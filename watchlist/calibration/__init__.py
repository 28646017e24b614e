"""Data sets, simulated passages, and fitting, checking and activating a profile."""
