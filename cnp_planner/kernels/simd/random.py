"""Random numbers from a plan's own seed, by SplitMix64, so that no global state is read or changed."""

from typing import Any

import numpy as np

from cnp_planner.kernels.simd.compile import inline
from cnp_planner.kernels.simd.records import Record, array


class Random(Record):
    state: Any = array(np.uint64)


@inline
def uniform(random: Random) -> float:
    """A number in [0, 1)."""
    random.state += np.uint64(0x9E3779B97F4A7C15)
    z = (random.state ^ (random.state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(z >> np.uint64(11))) * 2.0**-53
