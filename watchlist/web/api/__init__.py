"""The HTTP API: the list, alarms and camera health for other programs."""
