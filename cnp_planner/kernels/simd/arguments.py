"""The types of the plain arrays that kernels take from Python. All are C-ordered."""

from typing import Annotated, TypeAlias

import numpy as np

from cnp_planner.kernels.simd.compile import array_of

Indices: TypeAlias = Annotated[np.ndarray, array_of(np.int64)]
IndexMatrix: TypeAlias = Annotated[np.ndarray, array_of(np.int64, 2)]
Vector: TypeAlias = Annotated[np.ndarray, array_of(np.float64)]
Matrix: TypeAlias = Annotated[np.ndarray, array_of(np.float64, 2)]
Matrices: TypeAlias = Annotated[np.ndarray, array_of(np.float64, 3)]
FloatMatrix: TypeAlias = Annotated[np.ndarray, array_of(np.float32, 2)]
FloatMatrices: TypeAlias = Annotated[np.ndarray, array_of(np.float32, 3)]
