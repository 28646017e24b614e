"""Offline work on data sets: protocols, calibration and reports."""
