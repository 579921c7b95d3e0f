"""The types of the kernels' parameters. A record comes as an array of one, which is the quickest to pass."""

from typing import Annotated, Any, TypeAlias

import numpy as np

from cnp_planner.kernels.compile import array_of
from cnp_planner.kernels.records import PROBES, ROBOT, SEARCH, TASK

Robots: TypeAlias = Annotated[Any, array_of(ROBOT)]
Tasks: TypeAlias = Annotated[Any, array_of(TASK)]
Searches: TypeAlias = Annotated[Any, array_of(SEARCH)]
Probes: TypeAlias = Annotated[Any, array_of(PROBES)]
Links: TypeAlias = Annotated[Any, array_of(np.int64, 2)]
Matrices: TypeAlias = Annotated[Any, array_of(np.float64, 3)]
Indices: TypeAlias = Annotated[Any, array_of(np.int64)]
Vector: TypeAlias = Annotated[Any, array_of(np.float64)]
Matrix: TypeAlias = Annotated[Any, array_of(np.float64, 2)]
Table: TypeAlias = Annotated[Any, array_of(np.float32, 2)]
Tables: TypeAlias = Annotated[Any, array_of(np.float32, 3)]
