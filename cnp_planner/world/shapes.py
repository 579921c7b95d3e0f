"""Convex primitives. Each is the Minkowski sum of a core box, a disc in the box's xy plane and a ball."""

from copy import copy
from math import hypot
from struct import Struct
from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike

from cnp_planner.world.checks import length, lengths, refusal
from cnp_planner.world.pose import Pose, as_pose

SOLID = Struct("17d")
"""`Pose.flat`, the core box's half extents, the disc's radius and the ball's radius."""
BOUNDS = Struct("6f")
"""The lowest x, y and z of a solid, then the highest."""

ORIGIN = Pose()
_FLOAT32_SLACK = 2e-7  # relative; makes bounds enclose their solid after rounding


class Shape:
    """An immutable solid, centred on its pose. It packs its own records, so that a scene only has to join them."""

    __slots__ = ("_bounds", "_name", "_pose", "_solid")
    _DIMENSIONS: ClassVar[tuple[str, ...]]

    _tree: Any = None  # Only a mesh or a cloud has one.

    def _label(self, pose: Any, name: str | None) -> Pose:
        if name is not None and not isinstance(name, str):
            raise refusal("name", name, "a string or None")
        self._name = name
        self._pose = pose = as_pose(pose, "pose")
        return pose

    def _move_to(self, pose: Any, name: str | None) -> None:
        self._place(pose, name, *SOLID.unpack(self._solid)[12:])

    def moved(self, pose: Pose | ArrayLike) -> Self:
        """The same shape at another pose."""
        shape = copy(self)
        shape._move_to(pose, self._name)
        return shape

    def _place(self, pose: Any, name: str | None, hx: float, hy: float, hz: float, disc: float, ball: float) -> None:
        pose = self._label(pose, name)
        xx, xy, xz, yx, yy, yz, zx, zy, zz, px, py, pz = pose.flat
        self._solid = SOLID.pack(xx, xy, xz, yx, yy, yz, zx, zy, zz, px, py, pz, hx, hy, hz, disc, ball)
        margin = ball + _FLOAT32_SLACK * hypot(px, py, pz, hx, hy, hz, disc, ball)
        x = abs(xx) * hx + abs(yx) * hy + abs(zx) * hz + margin
        y = abs(xy) * hx + abs(yy) * hy + abs(zy) * hz + margin
        z = abs(xz) * hx + abs(yz) * hy + abs(zz) * hz + margin
        if disc:
            x, y, z = x + disc * hypot(xx, yx), y + disc * hypot(xy, yy), z + disc * hypot(xz, yz)
        self._bounds = BOUNDS.pack(px - x, py - y, pz - z, px + x, py + y, pz + z)

    @property
    def pose(self) -> Pose:
        return self._pose

    @property
    def name(self) -> str | None:
        return self._name

    def __repr__(self) -> str:
        fields = (*self._DIMENSIONS, "pose") if self._name is None else (*self._DIMENSIONS, "pose", "name")
        return f"{type(self).__name__}({', '.join(f'{field}={getattr(self, field)!r}' for field in fields)})"


class Box(Shape):
    """A box with full side lengths `size`, in metres. A side may be zero."""

    __slots__ = ("_size",)
    _DIMENSIONS = ("size",)

    def __init__(self, size: ArrayLike, *, pose: Pose | ArrayLike = ORIGIN, name: str | None = None) -> None:
        x, y, z = lengths(size, "size")
        self._size = (x, y, z)
        self._place(pose, name, 0.5 * x, 0.5 * y, 0.5 * z, 0.0, 0.0)

    @property
    def size(self) -> tuple[float, float, float]:
        return self._size


class _Round(Shape):
    __slots__ = ("_radius",)
    _radius: float

    @property
    def radius(self) -> float:
        return self._radius


class _Rod(_Round):
    __slots__ = ("_height",)
    _DIMENSIONS = ("radius", "height")
    _height: float

    @property
    def height(self) -> float:
        return self._height


class Sphere(_Round):
    """A ball of `radius` metres."""

    __slots__ = ()
    _DIMENSIONS = ("radius",)

    def __init__(self, radius: float, *, pose: Pose | ArrayLike = ORIGIN, name: str | None = None) -> None:
        self._radius = length(radius, "radius")
        self._place(pose, name, 0.0, 0.0, 0.0, 0.0, self._radius)


class Cylinder(_Rod):
    """A cylinder along z, of full length `height`, in metres."""

    __slots__ = ()

    def __init__(
        self, radius: float, height: float, *, pose: Pose | ArrayLike = ORIGIN, name: str | None = None
    ) -> None:
        self._radius, self._height = length(radius, "radius"), length(height, "height")
        self._place(pose, name, 0.0, 0.0, 0.5 * self._height, self._radius, 0.0)


class Capsule(_Rod):
    """A capsule along z, in metres. `height` leaves out the two caps."""

    __slots__ = ()

    def __init__(
        self, radius: float, height: float, *, pose: Pose | ArrayLike = ORIGIN, name: str | None = None
    ) -> None:
        self._radius, self._height = length(radius, "radius"), length(height, "height")
        self._place(pose, name, 0.0, 0.0, 0.5 * self._height, 0.0, self._radius)
