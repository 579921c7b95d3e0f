"""The records that Python and the kernels share. Their sizes are fixed, so no robot or scene recompiles anything."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from cnp_planner.kernels.lanes import WIDTH

Record: TypeAlias = Any

JOINTS, BODIES, PAIRS, HULLS, SPHERES, VERTICES = 10, 32, 496, 256, 512, 16384
GOALS = 8  # Goal configurations kept for one plan.
POINTS = WIDTH  # Control points of a path, so that one joint's fill the lanes.
CURVE_POINTS = 512  # The most control points of a timed curve.
NEIGHBOURS = 24
NODES, CORNERS = 8192, 128  # Of a search tree, and of the route that it finds.


def record(**fields: Any) -> np.dtype:
    """A record type from `name=type` and `name=(type, *shape)`."""
    return np.dtype([(k, v[0], v[1:]) if isinstance(v, tuple) else (k, v) for k, v in fields.items()], align=True)


# Frame 0 is the base. Frame j + 1 turns about, or slides along, its z axis with joint j.
ROBOT = record(
    joints="i8",
    bodies="i8",
    pairs="i8",
    origin=("f4", JOINTS, 12),  # Frame j + 1 in frame j, with the joint at zero.
    slides=("u1", JOINTS),
    tool=("f4", 12),  # In the last frame.
    lower=("f8", JOINTS),
    upper=("f8", JOINTS),
    velocity=("f8", JOINTS),  # These three limits have the safety margins taken off.
    acceleration=("f8", JOINTS),
    jerk=("f8", JOINTS),
    step="f8",  # Seconds between the control points of a timed curve.
    reach=("f4", JOINTS + 1, JOINTS),  # The most that a point of a frame's bodies moves per unit of a joint.
    frame=("i8", BODIES),  # The frame that carries a body. Its geometry below is in that frame.
    bound=("f4", BODIES, 4),  # Centre and radius of one sphere around the body.
    overshoot=("f4", BODIES),  # How far its spheres stick out.
    first_sphere=("i8", BODIES + 1),
    first_hull=("i8", BODIES + 1),
    first_vertex=("i8", HULLS + 1),  # Each hull repeats a vertex to fill its last lanes.
    pair=("i8", PAIRS, 2),  # Bodies that must not touch each other, the one nearer the base first.
    sphere=("f4", SPHERES, 4),
    vertex=("f4", 3, VERTICES),
)

# Columns of a solid: a frame, then the half extents of a box, and the radii of a disc and a ball swept over it.
HALF, DISC, BALL = 12, 15, 16

# A start or goal configuration, and how close it is to things. `other` is an obstacle, or -1 - body.
END = record(
    q=("f8", JOINTS),
    centre=("f4", BODIES, 3),
    need=("f4", BODIES),  # The gap that a body must keep while it is near this end.
    shortfall="f8",  # How much clearance its bodies lack, summed.
    neighbours="i8",
    body=("i4", NEIGHBOURS),
    other=("i4", NEIGHBOURS),
    gap=("f4", NEIGHBOURS),  # Between the body's spheres and the other.
)

# The state of one plan.
TASK = record(
    clearance="f8",
    random="u8",
    start=END,
    goals="i8",
    goal=(END, GOALS),  # The quickest to reach first.
    fault_body="i8",  # The last pair found touching, and where.
    fault_other="i8",
    fault_q=("f8", JOINTS),
    path=("f4", JOINTS, POINTS),  # The result: its path, and that path timed as a uniform cubic B-spline.
    points="i8",
    step="f8",
    curve=("f8", JOINTS, CURVE_POINTS),
)

# Tree 0 grows from the start and tree 1 from the goals. A found route is `corner[:corners]`, to goal `reached`.
SEARCH = record(
    q=("f4", 2, JOINTS, NODES),
    parent=("i8", 2, NODES),
    goal=("i8", 2, NODES),
    range=("f4", 2, NODES),  # A node that keeps failing to grow tries nearer by.
    nodes=("i8", 2),
    corner=("f8", CORNERS, JOINTS),
    corners="i8",
    reached="i8",
)

# Sixteen points that ride on one frame, as it lies at `moment` fifteenths of the straight move to a goal.
PROBES = record(point=("f4", 3, WIDTH), frame="i8", moment="i8")


class World(NamedTuple):
    """What every collision query reads. `solids` and `bounds` are those of `Scene`."""

    robot: Record
    solids: Any
    bounds: Any
