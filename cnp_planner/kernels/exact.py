"""The exact gap of a pair that the scan found near: between hulls, and down to each triangle or point."""

import math

from cnp_planner.kernels.allowance import TOUCHING, gap_to_keep, least_end_gap
from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.contacts import excuse, resting_frame
from cnp_planner.kernels.convex import Pair, distance
from cnp_planner.kernels.memory import local
from cnp_planner.kernels.records import BALL, COUNT, EXACT, FIRST, POINT_PATCH, Record, World
from cnp_planner.kernels.vectors import Frame, Vec, lane_frame, lane_vec, place, read_frame, read_vec, relative, vec
from cnp_planner.kernels.walks import WALK, begin_walk, descend, kind_of, next_solid


@routine
def body_gap(world: World, body: int, pair: Pair, guess: Vec, too_close: float, enough: float, snug: bool) -> float:
    """The least `distance`, up to `enough`, from the hulls of a body to the pair's resting shape."""
    robot, gap = world.robot, enough
    first, last = robot.first_hull[body], robot.first_hull[body + 1]
    stride = last - first if robot.filled[body] and not snug else 1
    # The hull around all the parts of a body often clears them in one go.
    for hull in range(first - (last - first > stride), last, stride):
        whole = hull < first
        vertices = robot.first_vertex[first if whole else hull], robot.first_vertex[last if whole else hull + stride]
        part = Pair(vertices, pair.begin, pair.end, pair.point, pair.solid, pair.resting_vertices, pair.skin)
        found = distance(world, part, guess, gap if whole else too_close, gap)
        if whole and found >= gap:
            break
        if not whole and not found >= gap:
            gap = found
            if not gap >= too_close:
                break
    return gap


@inline
def allowed_gap(world: World, contact: Record, pair: Pair, guess: Vec, snug: bool) -> float:
    """What the contact's body must keep from the pair's resting shape, or inf if that has no allowance."""
    allowance, least = contact.allowance, math.inf
    ample = allowance.clearance + TOUCHING
    for end in range(allowance.ends):
        pose, is_start = read_frame(allowance.pose, end), allowance.is_start[end] > 0
        at_end = Pair(pair.vertices, pose, pose, pair.point, pair.solid, pair.resting_vertices, pair.skin)
        too_close = least_end_gap(world.robot, contact, is_start)
        gap = body_gap(world, contact.body, at_end, guess, too_close, ample, snug)
        if too_close <= gap < ample:
            least = min(least, gap_to_keep(gap, too_close < 0, is_start))
    return least


@routine
def part_gap(
    world: World, contact: Record, pair: Pair, guess: Vec, too_close: float, enough: float, snug: bool
) -> float:  # fmt: skip
    """`body_gap` to one primitive, triangle, point or hull. One that keeps to its allowance counts as `enough`."""
    allowance = contact.allowance
    gap = body_gap(world, contact.body, pair, guess, too_close, enough, snug)
    if gap >= too_close or allowance.ends == 0:
        return gap
    allowed = allowed_gap(world, contact, pair, guess, snug)
    needed = allowed + allowance.sag
    if allowed == math.inf or not body_gap(world, contact.body, pair, guess, needed, needed, snug) >= needed:
        return gap
    allowance.kept = min(allowance.kept, allowed)
    return enough


@inline
def obstacle_gap(
    world: World, contact: Record, begin: Frame, end: Frame, guess: Vec, too_close: float, enough: float
) -> float:
    body, solid, walk, gap = contact.body, contact.other, local(WALK), enough
    bound, none = read_vec(world.robot.bound, body), (solid, solid)
    a, b, pad = place(begin, bound), place(end, bound), world.robot.pad[body]
    half = vec(abs(a.x - b.x), abs(a.y - b.y), abs(a.z - b.z)) * 0.5
    half += vec(1.0, 1.0, 1.0) * (world.robot.bound[body, 3] + max(enough, 0.0) + 1e-4)
    begin_walk(walk, solid, 1)
    solid = next_solid(walk)
    while solid >= 0 and gap >= too_close:
        kind, skin = kind_of(world, solid), pad + world.solids[solid, BALL]
        pair = Pair(none, begin, end, -1, solid, none, skin)
        if kind == EXACT:
            gap = part_gap(world, contact, pair, guess, too_close, gap, False)
        elif body_gap(world, body, pair, guess, gap, gap, False) >= gap:
            pass  # Nothing in this box is nearer.
        elif kind != POINT_PATCH:
            descend(world, walk, solid, (a + b) * 0.5 - half, (a + b) * 0.5 + half)
        else:
            for point in range(world.links[solid, FIRST], world.links[solid, FIRST] + world.links[solid, COUNT]):
                if gap >= too_close:
                    pair = Pair(none, begin, end, point, solid, none, skin)
                    gap = part_gap(world, contact, pair, guess, too_close, gap, False)
        solid = next_solid(walk)
    return gap


@routine
def exact_gap(
    world: World, contact: Record, poses: Record, lanes: tuple[int, int], guide: int, too_close: float, enough: float
) -> float:
    """The `distance` of a contact's pair, up to `enough`, from the beginning of one lane of `poses` to another's end.

    `guide` is the lane of the contact whose normal to try first.
    """
    robot, moving, resting = world.robot, world.robot.frame[contact.body], resting_frame(world.robot, contact)
    begin = lane_frame(poses.begin.frame, (moving, 0, lanes[0]))
    end = lane_frame(poses.end.frame, (moving, 0, lanes[1]))
    guess = lane_vec(contact.normal, (0, guide))
    guess = guess * (1 / math.sqrt(guess @ guess)) if guess @ guess > 0.25 else vec(0.0, 0.0, 1.0)
    if contact.other >= 0:
        return obstacle_gap(world, contact, begin, end, guess, too_close, enough)
    begin = relative(lane_frame(poses.begin.frame, (resting, 0, lanes[0])), begin)
    end = relative(lane_frame(poses.end.frame, (resting, 0, lanes[1])), end)
    other, gap = -1 - contact.other, enough
    skin = robot.pad[contact.body] + 1.0 * robot.pad[other]
    first, last, snug = robot.first_hull[other], robot.first_hull[other + 1], excuse(robot, contact) > 0
    stride = last - first if robot.filled[other] and not snug else 1
    for hull in range(first, last, stride):
        still = robot.first_vertex[hull], robot.first_vertex[hull + stride]
        if gap >= too_close:
            pair = Pair(still, begin, end, -1, -1, still, skin)
            gap = part_gap(world, contact, pair, guess, too_close, gap, snug)
    return gap
