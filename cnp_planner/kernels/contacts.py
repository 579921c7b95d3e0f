"""Finding what each body comes near over sixteen short motions, from the spheres that enclose it.

Over one motion, every point of a body stays within the `sag` of the straight line between its two end positions.
The distance to a convex solid is a convex function, so its tangent at the line's middle bounds it from below.
"""

import math

from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.kinematics import CHAIN, forward
from cnp_planner.kernels.lanes import WIDTH, Lanes, bits, highest, lowest, spread, where
from cnp_planner.kernels.memory import load, store
from cnp_planner.kernels.records import BALL, BODIES, DISC, EXACT, GROUP, HALF, SPHERES, TURN, Record, World, record
from cnp_planner.kernels.solids import measure, overlapping, signed_distance
from cnp_planner.kernels.vectors import (
    Array,
    Frame,
    Vec,
    choose,
    load_frame,
    load_vec,
    place,
    read_frame,
    read_vec,
    relative,
    rotate,
    store_vec,
)
from cnp_planner.kernels.walks import WALK, begin_walk, descend, kind_of, next_solid, owner_of

ROUNDING = 1e-4  # Metres taken off each gap, to cover float32 with obstacles up to 100 m in size.
SUNK = 1e-3  # Metres that a body is inside a solid, at least, where `sunk` says so. It may rest less deep.

FLOOR_CLEARANCE = 0.002  # At most. The base's plane is only a guess at a table, and some links are always near it.

# The tight ends that a piece of a curve is near, with the body's pose at each. See `allowance`.
_ALLOWANCE = record(ends="i8", pose=("f8", 2, 12), is_start=("u1", 2), clearance="f8", sag="f8", kept="f8")

SWEEP = record(
    begin=CHAIN,
    end=CHAIN,
    sag=("f4", TURN + 1, WIDTH),  # By frame.
    centre=("f4", BODIES, 3, WIDTH),  # A sphere that holds the body throughout the motion.
    radius=("f4", BODIES, WIDTH),
    horizon=("f4", BODIES, WIDTH),  # The gap under which an obstacle is a contact.
    sphere_gap=("f4", SPHERES, WIDTH),  # Of each of the contact's spheres to an obstacle, with no sag taken off.
    # The contact that `next_contact` found: a lower bound on the gap, and the sphere and direction that give it.
    gap=("f4", WIDTH),
    sphere=("f4", 4, WIDTH),  # Its centre in the body's frame, and its radius.
    normal=("f4", 3, WIDTH),  # In the frame of the other body, or of the base.
    sunk="i8",  # A bit for each lane where a sphere is so deep in the other that the body must be too.
    body="i8",
    other="i8",  # A solid, or -1 - body.
    owner="i8",  # The obstacle that the solid is part of, or `other`.
    allowance=_ALLOWANCE,
    # What is left to look at.
    box=("f4", BODIES + 1, 6),  # Around each body and, last, around the arm.
    self_horizon="f8",  # The gap under which two links are a contact.
    block="i8",
    walk=WALK,
    pair="i8",
)


@inline
def set_horizons(robot: Record, sweep: Record, horizon: float, self_horizon: float) -> None:
    sweep.self_horizon = self_horizon
    for body in range(robot.first_shell):
        store(sweep.horizon, body, horizon)


@routine
def place_bodies(robot: Record, sweep: Record, horizon: float, self_horizon: float) -> None:
    """Enclose each body's motion, given the sweep's two `q` and its `sag`, and set the gaps that count as contacts."""
    forward(robot, sweep.begin)
    forward(robot, sweep.end)
    set_horizons(robot, sweep, horizon, self_horizon)
    for body in range(robot.bodies):
        frame, middle = robot.frame[body], read_vec(robot.bound, body)
        a, b = place(load_frame(sweep.begin.frame, frame), middle), place(load_frame(sweep.end.frame, frame), middle)
        radius = 0.5 * math.sqrt((b - a) @ (b - a)) + load(sweep.sag, frame) + (robot.bound[body, 3] + ROUNDING)
        store_vec(sweep.centre[body], 0, (a + b) * 0.5)
        store(sweep.radius, body, radius)


@routine
def begin_scan(robot: Record, sweep: Record) -> None:
    """Get ready to list the contacts of bodies that have been placed."""
    for axis in range(3):
        sweep.box[BODIES, axis], sweep.box[BODIES, axis + 3] = math.inf, -math.inf
    for body in range(robot.first_shell):
        sight = load(sweep.radius, body) + load(sweep.horizon, body)
        for axis in range(3):
            centre = load(sweep.centre, (body, axis))
            low, high = lowest(centre - sight), highest(centre + sight)
            sweep.box[body, axis], sweep.box[body, axis + 3] = low, high
            sweep.box[BODIES, axis] = min(sweep.box[BODIES, axis], low)
            sweep.box[BODIES, axis + 3] = max(sweep.box[BODIES, axis + 3], high)
    sweep.block, sweep.pair, sweep.body = -WIDTH, 0, 0
    sweep.allowance.ends = 0
    begin_walk(sweep.walk, 0, 0)


@inline
def middle_and_half(begin: Frame, end: Frame) -> tuple[Frame, Frame]:
    """The maps from a point of a body to the middle of its straight line, and to half of that line."""
    half = Frame(
        (end.x - begin.x) * 0.5, (end.y - begin.y) * 0.5, (end.z - begin.z) * 0.5, (end.origin - begin.origin) * 0.5
    )
    return Frame(begin.x + half.x, begin.y + half.y, begin.z + half.z, begin.origin + half.origin), half


@inline
def keep_nearer(sweep: Record, gap: Lanes, sphere: Vec, normal: Vec) -> None:
    nearer = gap < load(sweep.gap, 0)
    store(sweep.gap, 0, min(gap, load(sweep.gap, 0)))
    store_vec(sweep.sphere, 0, choose(nearer, sphere, load_vec(sweep.sphere, 0)))
    store_vec(sweep.normal, 0, choose(nearer, normal, load_vec(sweep.normal, 0)))


@routine
def measure_obstacle(world: World, sweep: Record) -> None:
    robot, solids, body, solid = world.robot, world.solids, sweep.body, sweep.other
    pose, frame = read_frame(solids, solid), robot.frame[body]
    middle, half = middle_and_half(
        relative(pose, load_frame(sweep.begin.frame, frame)), relative(pose, load_frame(sweep.end.frame, frame))
    )
    extent, disc, ball = read_vec(solids, (solid, HALF)), solids[solid, DISC], solids[solid, BALL]
    deepest = spread(math.inf)
    gap, nearest, radius, normal = spread(math.inf), middle.x, spread(0), middle.x
    for sphere in range(robot.first_sphere[body], robot.first_sphere[body + 1]):
        centre = read_vec(robot.sphere, sphere)
        distance, away = signed_distance(place(middle, centre), extent, disc, ball)
        deepest = min(deepest, distance - robot.sphere[sphere, 3])
        distance -= abs(away @ place(half, centre)) + robot.sphere[sphere, 3]
        store(sweep.sphere_gap, sphere, distance)
        nearest, normal = choose(distance < gap, centre, nearest), choose(distance < gap, away, normal)
        gap, radius = min(distance, gap), where(distance < gap, robot.sphere[sphere, 3], radius)
    sweep.sunk = (
        bits(deepest + load(sweep.sag, frame) < -robot.overshoot[body] - SUNK) if kind_of(world, solid) == EXACT else 0
    )
    store(sweep.gap, 0, gap)
    store_vec(sweep.sphere, 0, nearest)
    store(sweep.sphere, 3, radius)
    store_vec(sweep.normal, 0, rotate(pose, normal))


@routine
def measure_pair(robot: Record, sweep: Record) -> None:
    """Measure in the frame of the other body, where that body is at rest."""
    body, other = sweep.body, -1 - sweep.other
    moving, resting = robot.frame[body], robot.frame[other]
    middle, half = middle_and_half(
        relative(load_frame(sweep.begin.frame, resting), load_frame(sweep.begin.frame, moving)),
        relative(load_frame(sweep.end.frame, resting), load_frame(sweep.end.frame, moving)),
    )
    whole, travel = place(middle, read_vec(robot.bound, body)), place(half, read_vec(robot.bound, body))
    near = math.sqrt(travel @ travel) + load(sweep.sag, moving) + (robot.bound[body, 3] + sweep.self_horizon + ROUNDING)
    store(sweep.gap, 0, math.inf)
    sweep.sunk = 0
    for still in range(robot.first_sphere[other], robot.first_sphere[other + 1]):
        fixed, radius = read_vec(robot.sphere, still), robot.sphere[still, 3]
        if not bits((whole - fixed) @ (whole - fixed) < (near + radius) * (near + radius)):
            continue
        for sphere in range(robot.first_sphere[body], robot.first_sphere[body + 1]):
            centre = read_vec(robot.sphere, sphere)
            apart = place(middle, centre) - fixed
            length = math.sqrt(apart @ apart + 1e-20)
            away = apart * (1 / length)
            keep_nearer(
                sweep, length - abs(away @ place(half, centre)) - (radius + robot.sphere[sphere, 3]), centre, away
            )


@inline
def next_obstacle(world: World, sweep: Record) -> bool:
    """Step to the next body and solid whose bounding boxes meet: by blocks of obstacles, and from the tool back."""
    obstacles = len(world.ignored)
    sweep.other = next_solid(sweep.walk)
    while sweep.other < 0:
        sweep.body -= 1
        while sweep.body < 0:
            sweep.block += WIDTH
            if sweep.block >= obstacles:
                return False
            if overlapping(world.bounds, sweep.block, read_vec(sweep.box, BODIES), read_vec(sweep.box, (BODIES, 3))):
                sweep.body = world.robot.first_shell - 1
        if world.robot.frame[sweep.body] > 0:  # The base may stand on anything.
            low, high = read_vec(sweep.box, sweep.body), read_vec(sweep.box, (sweep.body, 3))
            begin_walk(sweep.walk, sweep.block, overlapping(world.bounds, sweep.block, low, high))
            sweep.other = next_solid(sweep.walk)
    sweep.owner = owner_of(world, sweep.other)
    return True


@routine
def next_contact(world: World, sweep: Record) -> bool:
    """Step to the next pair whose gap may be under its horizon in some lane. False when there are no more."""
    robot = world.robot
    while True:
        if sweep.block < len(world.ignored) and next_obstacle(world, sweep):
            horizon = load(sweep.horizon, sweep.body)
            apart = measure(world.solids, sweep.other, load_vec(sweep.centre, sweep.body))[0]
            if (
                not bits(apart - load(sweep.radius, sweep.body) < horizon)
                or world.ignored[sweep.owner] >> sweep.body & 1
            ):
                continue
            measure_obstacle(world, sweep)
        elif sweep.pair < robot.pairs:
            other, body = robot.pair[sweep.pair, 0], robot.pair[sweep.pair, 1]
            sweep.pair += 1
            between = load_vec(sweep.centre, body) - load_vec(sweep.centre, other)
            horizon = spread(sweep.self_horizon)
            near = load(sweep.radius, body) + load(sweep.radius, other) + horizon
            if not bits(between @ between < near * near):
                continue
            sweep.body, sweep.other, sweep.owner = body, -1 - other, -1 - other
            measure_pair(robot, sweep)
        else:
            return False
        gap = load(sweep.gap, 0) - load(sweep.sag, robot.frame[sweep.body]) - ROUNDING
        if not bits(gap < horizon):
            continue
        if sweep.other < 0 or kind_of(world, sweep.other) != GROUP:
            store(sweep.gap, 0, gap)
            return True
        low, high = read_vec(sweep.box, sweep.body), read_vec(sweep.box, (sweep.body, 3))
        descend(world, sweep.walk, sweep.other, low, high)


@inline
def resting_frame(robot: Record, sweep: Record) -> int:
    """The frame in which the other of the current contact is at rest."""
    return robot.frame[-1 - sweep.other] if sweep.other < 0 else 0


@inline
def excuse(robot: Record, sweep: Record) -> float:
    """For the current contact. Its size only guides, and is never taken off a gap that is proved."""
    return robot.excuse[sweep.body, -1 - sweep.other] + 0.0 if sweep.other < 0 else 0.0


@inline
def find_pair(near: Record, sweep: Record) -> int:
    """Where the current contact is in a `NEAR`, or -1."""
    for at in range(near.count):
        if near.body[at] == sweep.body and near.other[at] == sweep.owner:
            return at
    return -1


@inline
def sphere_gap(robot: Record, sweep: Record, sphere: int) -> Lanes:
    """A lower bound on the gap from one of the body's spheres to the current contact's obstacle."""
    return load(sweep.sphere_gap, sphere) - load(sweep.sag, robot.frame[sweep.body]) - ROUNDING


@inline
def clearance_of(robot: Record, task: Record, contact: Record) -> float:
    if contact.body >= robot.first_shell:  # The controller's capsules have their own margin built in.
        return 0.0
    if contact.other < 0:
        return task.self_clearance
    return min(task.clearance, FLOOR_CLEARANCE) if contact.owner == task.floor else task.clearance


@routine
def scan_at(robot: Record, sweep: Record, q: Array, horizon: float, self_horizon: float) -> None:
    """Begin a scan of one configuration."""
    for joint in range(robot.joints):
        store(sweep.begin.q, joint, q[joint])
        store(sweep.end.q, joint, q[joint])
    drop_sag(robot, sweep)
    place_bodies(robot, sweep, horizon, self_horizon)
    begin_scan(robot, sweep)


@inline
def drop_sag(robot: Record, sweep: Record) -> None:
    """Take the motions as straight lines, which is exact where nothing moves and a guide elsewhere."""
    for frame in range(robot.joints + 1):
        store(sweep.sag, frame, 0)
