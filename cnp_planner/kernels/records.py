"""The records that Python and the kernels share. Their sizes are fixed, so no robot or scene recompiles anything."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from cnp_planner.kernels.lanes import WIDTH

Record: TypeAlias = Any

JOINTS, BODIES, PAIRS, HULLS, SPHERES, VERTICES = 10, 48, 1128, 256, 512, 16384
GOALS = 8  # Goal configurations kept for one plan.
POINTS = WIDTH  # Control points of a path, so that one joint's fill the lanes.
CURVE_POINTS = 512  # The most control points of a timed curve.
NEIGHBOURS = 32
BLAMED = 64  # Pairs whose failures are counted.
FOLDS = 3
TURN = JOINTS + 1  # The row of a sweep's sag that is for a unit vector fixed to the tool.
NODES, CORNERS = 8192, 128  # Of a search tree, and of the route that it finds.


def record(**fields: Any) -> np.dtype:
    """A record type from `name=type` and `name=(type, *shape)`."""
    return np.dtype([(k, v[0], v[1:]) if isinstance(v, tuple) else (k, v) for k, v in fields.items()], align=True)


MIMIC = record(joint="i8", driver="i8", gear="f8", shift="f8")

# At a distance d from `lower` or `upper`, a joint's speed towards it is at most sqrt(rate * d) - offset.
RAMP = record(lower="f8", upper="f8", rate="f8", offset="f8")
CREEP = 0.05  # The speed that a ramp still allows where the range that is planned in ends.

# Where an arm's branches meet. See `branches`. For an elbow or a wrist, `wrist_frame` is 0 and `angle` is the joint's.
# For a shoulder, `ahead` is a direction in the joint's frame, and `wrist` a point in `wrist_frame`.
FOLD = record(joint="i8", angle="f8", ahead=("f4", 3), wrist_frame="i8", wrist=("f4", 3))

# Frame 0 is the base. Frame j + 1 turns about, or slides along, its z axis with joint j.
ROBOT = record(
    joints="i8",
    bodies="i8",  # The links, then what the hand holds, then the shells, which only other shells can touch.
    first_shell="i8",
    held="i8",  # Or -1.
    pairs="i8",
    root=("f4", 12),  # Frame 0, in the world.
    gravity=("f4", 3),
    origin=("f4", JOINTS, 12),  # Frame j + 1 in frame j, with the joint at zero.
    slides=("u1", JOINTS),
    winds=("u1", JOINTS),  # Whether its range is over a whole turn, so that two of its positions are the same place.
    mimics="i8",
    mimic=(MIMIC, JOINTS),
    ramps="i8",  # One for each joint, or none.
    ramp=(RAMP, JOINTS),
    folds="i8",
    fold=(FOLD, FOLDS),
    redundant="u1",  # Whether a pose has more than one solution on a branch.
    tool=("f4", 12),  # In the last frame.
    tip=("f4", 3),  # Where the robot's own tool is, whichever one is in use.
    tool_reach=("f4", JOINTS),  # As `reach`, for those two points.
    farthest=("f8", JOINTS),  # Beyond these positions, `reach` or the allowance for rounding would not hold.
    lower=("f8", JOINTS),
    upper=("f8", JOINTS),
    velocity=("f8", JOINTS),  # These five limits have the safety margins taken off.
    acceleration=("f8", JOINTS),
    jerk=("f8", JOINTS),
    effort=("f8", JOINTS),
    torque_rate=("f8", JOINTS),
    mass=("f4", JOINTS),  # Of all that frame j + 1 carries, with its centre and its inertia about that.
    mass_centre=("f4", JOINTS, 3),
    inertia=("f4", JOINTS, 12),  # As the axes of a frame.
    step="f8",  # Seconds between the control points of a timed curve.
    reach=("f4", JOINTS + 1, JOINTS),  # The most that a point of a frame's bodies moves per unit of a joint.
    frame=("i8", BODIES),  # The frame that carries a body. Its geometry below is in that frame.
    bound=("f4", BODIES, 4),  # Centre and radius of one sphere around the body.
    pad=("f4", BODIES),  # The radius of a ball that is swept over its hulls.
    overshoot=("f4", BODIES),  # How far its spheres stick out.
    filled=("u1", BODIES),  # Whether it counts as the one hull around its hulls, except in a snug pair.
    excuse=("f4", BODIES, BODIES),  # Above 0 for a snug pair: how much closer its spheres may be than others'.
    first_sphere=("i8", BODIES + 1),
    first_hull=("i8", BODIES + 1),
    first_vertex=("i8", HULLS + 1),  # Each hull repeats a vertex to fill its last lanes.
    pair=("i8", PAIRS, 2),  # Bodies that must not touch each other, the one nearer the base first.
    sphere=("f4", SPHERES, 4),
    vertex=("f4", 3, VERTICES),
)

# Columns of a solid: a frame, then the half extents of a box, and the radii of a disc and a ball swept over it.
# A negative disc marks a triangle, whose corners in the frame's xy plane are (0, 0), (half.x, 0) and (half.y, half.z).
HALF, DISC, BALL = 12, 15, 16
OPEN_TRIANGLE, CLOSED_TRIANGLE = -1.0, -2.0  # A closed one is part of the surface of a solid mesh.

# A mesh or a cloud is a tree of boxes. `links` has these columns for each solid, or no rows if there is no tree.
OWNER, KIND, FIRST, COUNT = 0, 1, 2, 3
# The kinds. A patch is a box that its contents nearly fill, so that it can stand for them in guiding a path.
EXACT, GROUP, PATCH, POINT_PATCH = 0, 1, 2, 3  # A point patch's children are rows of `points`, and not solids.

# A goal is a row: a frame or joint positions, and then which of these it is.
GOAL_KIND = 12
POSE_GOAL, POSITION_GOAL, JOINT_GOAL = 0, 1, 2

# The pairs that are close at one configuration. `other` is an obstacle, or -1 - body.
NEAR = record(
    centre=("f4", BODIES, 3),
    count="i8",
    body=("i4", NEIGHBOURS),
    other=("i4", NEIGHBOURS),
    gap=("f4", NEIGHBOURS),
)

# An end of a motion is at `outer`. Its path ends at `q`, which differs if a straight line, or braking, lies between.
END = record(
    outer=("f8", JOINTS),
    q=("f8", JOINTS),
    frame=("f8", JOINTS + 1, 12),  # At `outer`.
    tight="u1",  # Whether any pair lacks its clearance there.
    guide=NEAR,  # At `q`: the gaps of the spheres.
    shortfall="f8",  # How much clearance is lacking that another configuration might have.
    which="i8",  # Its row among the goals.
    line=("f4", JOINTS, WIDTH),  # Control points of the straight line, from `outer` up to but not including `q`.
    line_points="i8",
    lead=("f4", JOINTS),  # A step from `q` along that line.
)

# The state of one plan.
TASK = record(
    deadline="f8",  # After it nothing more is proved.
    clearance="f8",
    self_clearance="f8",
    headway="f8",
    tool_speed="f8",
    floor="i8",  # The obstacle that stands for the base's plane, or -1.
    keeps_branch="u1",
    branch=("f4", FOLDS),  # The start's side of each fold: 1, -1, or 0 for either.
    retreat="f8",
    approach="f8",
    tilt="f8",  # How far the tool's unit z axis may get from `upright`, in a straight line.
    upright=("f4", 3),
    velocity=("f8", JOINTS),  # At the start.
    moving="i8",
    braking=("f8", JOINTS),  # The seconds in which each joint stops from that, and how far it bends aside meanwhile.
    swerve=("f8", JOINTS),
    braking_slowdown="f8",  # Above 1 if the arm is too fast already to brake with its headway.
    random="u8",
    start=END,
    goals="i8",
    goal=(END, GOALS),  # The quickest to reach first.
    fault_body="i8",  # The last pair found touching, and where.
    fault_other="i8",
    fault_q=("f8", JOINTS),
    blamed="i8",
    blame=(record(body="i8", other="i8", failures="i8"), BLAMED),
    path=("f4", JOINTS, POINTS),  # The result: its path, and that path timed as a uniform cubic B-spline.
    reached="i8",  # The row of the goal that it ends at.
    points="i8",
    step="f8",
    delay="f8",  # The seconds that it lost to headway.
    least_gap="f8",  # What was proved of it: to obstacles, between links, and in seconds.
    least_self_gap="f8",
    least_headway="f8",
    slowdown=(
        "f4",
        CURVE_POINTS,
        WIDTH,
    ),  # How many times longer each sixteenth of each span must take to have its headway.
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
    """What every collision query reads. The first solids are the obstacles, and the rest are their trees."""

    robot: Record
    solids: Any
    bounds: Any
    links: Any
    points: Any
    ignored: Any  # For each obstacle, a bit for each body that may touch it.
