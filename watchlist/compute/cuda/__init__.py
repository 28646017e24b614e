"""The GPU back ends: NVDEC through PyAV, PyTorch's tensors, and TensorRT or PyTorch for networks.

Everything but TensorRT is queued on CUDA's default stream, which FFmpeg's decoder uses too. That
alone orders the work of all threads, and keeps a buffer from being reused while it is being read.
"""
