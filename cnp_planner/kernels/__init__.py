"""The numba kernels: arrays and records in, arrays and records out."""
