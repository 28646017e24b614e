"""Decodes video, warps images and runs networks. Knows nothing of faces."""
