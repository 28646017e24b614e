"""Frames in, alarms out: view choice, fusion, the decision and passages."""
