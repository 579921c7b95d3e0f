"""What numba lacks for these kernels: SIMD lanes, 3D vectors of them, typed records on the stack, and quick compiling.

Nothing here knows of robots.
"""
