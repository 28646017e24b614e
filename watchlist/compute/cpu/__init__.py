"""The CPU back end: PyAV, OpenCV and OpenVINO."""
