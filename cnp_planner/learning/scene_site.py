"""The spot where one piece of furniture is built, and the tool poses that a task asks for there."""

from collections.abc import Callable
from math import atan2, cos, pi, sin, sqrt
from random import Random
from typing import NamedTuple

from cnp_planner.world.pose import Pose, unchecked_pose
from cnp_planner.world.shapes import Box, Cylinder, Shape

Point = tuple[float, float, float]
Aim = Callable[[], Pose]
"""Draws one tool pose for a piece. It may be out of reach or blocked."""

LOOSE = "clutter"
"""The name of shapes that can be taken away without spoiling their piece."""

# The hand, in metres from the tool frame.
PALM = 0.0375
FINGERTIP = 0.01
HALF_OPENING = 0.04
HALF_THICKNESS = 0.033

ALONG_X = Pose(rpy=(0.0, pi / 2, 0.0)).flat[:9]
ALONG_Y = Pose(rpy=(pi / 2, 0.0, 0.0)).flat[:9]
UPRIGHT = Pose().flat[:9]


class Item(NamedTuple):
    """An upright can (whose yaw is None) or box that fits between the fingers, by the centre of its underside."""

    x: float
    y: float
    z: float
    half_depth: float
    half_width: float
    height: float
    yaw: float | None


class Site:
    """Collects a piece's shapes. Its methods take local coordinates: x leads into the piece, y left and z up."""

    def __init__(self, dice: Random, azimuth: float) -> None:
        self.dice = dice
        self.azimuth = azimuth
        self.frame = Pose()
        self.shapes: list[Shape] = []

    def chance(self, probability: float) -> bool:
        return self.dice.random() < probability

    def stand(self, distance: float, height: float, tilt: float = 0.0) -> None:
        """Put the local origin this far from the base's axis and this high, roughly facing and tilted to the robot."""
        skew = self.dice.triangular(-1.0, 1.0) * (0.35 if self.chance(0.5) else 0.9)
        position = (distance * cos(self.azimuth), distance * sin(self.azimuth), height)
        self.frame = Pose(position, rpy=(0.0, -tilt, self.azimuth + skew))

    def at(self, centre: Point, axes: tuple[float, ...] = UPRIGHT) -> Pose:
        """A local pose in the base frame."""
        return self.frame @ unchecked_pose(axes + centre)

    def box(self, name: str, size: Point, centre: Point, axes: tuple[float, ...] = UPRIGHT) -> None:
        self.shapes.append(Box(size, pose=self.at(centre, axes), name=name))

    def slab(self, name: str, x0: float, x1: float, y0: float, y1: float, z0: float, z1: float) -> None:
        """A box between these planes."""
        size = (abs(x1 - x0), abs(y1 - y0), abs(z1 - z0))
        self.box(name, size, (0.5 * (x0 + x1), 0.5 * (y0 + y1), 0.5 * (z0 + z1)))

    def rod(self, name: str, radius: float, length: float, centre: Point, axes: tuple[float, ...] = UPRIGHT) -> None:
        self.shapes.append(Cylinder(radius, length, pose=self.at(centre, axes), name=name))

    def item(self, x: float, y: float, z: float, headroom: float = 1.0, boxes: float = 0.35) -> Item:
        """Stand a can, or with probability `boxes` a box, at this point."""
        uniform = self.dice.uniform
        half_width = HALF_OPENING - self.spare() if self.chance(0.85) else uniform(0.01, 0.025)
        height = min(uniform(0.06, 0.22), headroom - 0.02)
        centre = (x, y, z + 0.5 * height)
        if not self.chance(boxes):
            self.rod("can", half_width, height, centre)
            return Item(x, y, z, half_width, half_width, height, None)
        half_depth, yaw = uniform(0.02, 0.06), self.dice.triangular(-0.6, 0.6)
        self.box("carton", (2 * half_depth, 2 * half_width, height), centre, turned(yaw))
        return Item(x, y, z, half_depth, half_width, height, yaw)

    def spare(self) -> float:
        """The room that a tight grasp leaves."""
        return self.dice.uniform(0.003, 0.015)

    def tool(self, point: Point, yaw: float, pitch: float, roll: float = 0.0, back: float = 0.0) -> Pose:
        """The tool `back` metres short of a point, with the hand either way up.

        It heads along `yaw`, and down by `pitch`. With no roll the fingers open horizontally.
        """
        cy, sy, cp, sp, cr, sr = cos(yaw), sin(yaw), cos(pitch), sin(pitch), cos(roll), sin(roll)
        if self.chance(0.5):
            cr, sr = -cr, -sr
        zx, zy, zz = cy * cp, sy * cp, -sp
        axes = (
            -cy * sp * cr - sy * sr, cy * sr - sy * sp * cr, -cp * cr,
            cy * sp * sr - sy * cr, sy * sp * sr + cy * cr, cp * sr,
            zx, zy, zz,
        )  # fmt: skip
        return self.at((point[0] - back * zx, point[1] - back * zy, point[2] - back * zz), axes)

    def side_grasp(self, item: Item, swing: float) -> Pose:
        """Fingers around an item from the front. A can is approached up to `swing` radians off the way in."""
        yaw = self._heading(item, swing) if item.yaw is None else item.yaw
        pitch = self.dice.uniform(-0.1, 0.6) if self.chance(0.15) else 0.0
        lift = self.dice.uniform(min(0.055, item.height), max(0.055, item.height - 0.01))
        face = (item.half_depth + HALF_THICKNESS * abs(sin(pitch))) / cos(pitch)
        return self.tool((item.x, item.y, item.z + lift), yaw, pitch, back=face + self._palm_gap() - PALM)

    def top_grasp(self, item: Item) -> Pose:
        """Fingers around an item from above."""
        yaw = self.dice.uniform(-pi, pi) if item.yaw is None else item.yaw
        lean = self.dice.uniform(-0.5, 0.5) if self.chance(0.15) else 0.0
        back = item.half_depth * abs(sin(lean)) + self._palm_gap() - PALM
        return self.tool((item.x, item.y, item.z + item.height), yaw, pi / 2 + lean, back=back)

    def reach_in(self, point: Point) -> Pose:
        """An empty hand at a point, heading roughly into the piece."""
        if self.chance(0.5):
            return self.tool(point, self.dice.triangular(-0.3, 0.3), 0.0)
        spread = self.dice.triangular
        return self.tool(point, spread(-0.7, 0.7), spread(-0.5, 0.7), spread(-pi / 2, pi / 2))

    def reach_down(self, point: Point) -> Pose:
        """An empty hand at a point, heading roughly down."""
        lean = self.dice.triangular(-0.7, 0.7) if self.chance(0.5) else 0.0
        return self.tool(point, self.dice.uniform(-pi, pi), pi / 2 + lean)

    def any_axes(self) -> tuple[float, ...]:
        """A uniformly random rotation."""
        share, a, b = self.dice.random(), self.dice.uniform(-pi, pi), self.dice.uniform(-pi, pi)
        r, s = sqrt(share), sqrt(1.0 - share)
        return Pose(quat_xyzw=(r * cos(a), r * sin(a), s * cos(b), s * sin(b))).flat[:9]

    def _heading(self, item: Item, swing: float) -> float:
        if self.chance(0.4):
            return 0.0
        if self.chance(0.6):
            return self.dice.triangular(-swing, swing)
        base_x, base_y, _ = self.frame.inverse().flat[9:]
        return max(-swing, min(swing, atan2(item.y - base_y, item.x - base_x)))

    def _palm_gap(self) -> float:
        return self.spare() if self.chance(0.7) else self.dice.uniform(0.015, PALM + 2 * FINGERTIP)


def turned(yaw: float) -> tuple[float, ...]:
    """The axes of a turn about z."""
    c, s = cos(yaw), sin(yaw)
    return (c, s, 0.0, -s, c, 0.0, 0.0, 0.0, 1.0)
