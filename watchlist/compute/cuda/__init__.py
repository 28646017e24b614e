"""The GPU back ends: NVDEC through PyAV, PyTorch's tensors, and TensorRT or PyTorch for networks.

Work is queued on CUDA's default stream, which FFmpeg's decoder uses too, and which waits for the
streams of uploads and TensorRT. That orders the work of all threads, and keeps a buffer from being
reused while it is being read.
"""
