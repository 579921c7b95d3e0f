"""Goals other than a pose."""

from collections.abc import Mapping
from dataclasses import dataclass

from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class JointGoal:
    """A goal configuration, in any form that a start may have. The fingers stay where the start has them."""

    q: ArrayLike | Mapping[str, float]
