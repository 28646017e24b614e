"""Frames as a decoder gives them, made from pictures."""

import av

from watchlist.compute.cpu.frame import DecodedFrame


def frame_of(pixels, offset_s=0.0):
    raw = av.VideoFrame.from_ndarray(pixels, "bgr24").reformat(format="yuv420p")
    return DecodedFrame(offset_s, 0.0, 0, raw, 1.0)
