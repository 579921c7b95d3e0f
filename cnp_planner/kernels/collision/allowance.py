"""The allowance near a tight start or goal, without which no grasp could be reached or left.

A body that lacks the clearance to one primitive, triangle, point or other link at an end may stay closer to that one
thing, while all of its points stay near their places at that end.

A replan starts from the middle of an earlier motion. If each could give up a share of its start's gap, a chain of them
would wear any gap away. So gaps are given up only down to fixed values, the "rungs", which are 1.15 mm * 2^k. No later
start is then under that rung, so none is given a lower one. Overlaps have a rung every 0.5 mm.

    What the pair keeps    Near the start                               Near the goal
    Apart                  The rung below its gap                       That rung, or half its gap if the rung is close
    Resting, overlapping   Its gap - SINKING, but not past a rung       Its gap - SINKING
"""

import math

from cnp_planner.kernels.collision.gjk import ROUNDING
from cnp_planner.kernels.collision.spheres import Contact, is_with_obstacle, other_body, other_frame
from cnp_planner.kernels.kinematics.sweeps import Sweep, is_carried_by
from cnp_planner.kernels.robot import Robot
from cnp_planner.kernels.simd.compile import inline, routine
from cnp_planner.kernels.simd.records import Array, Record, array, doubles
from cnp_planner.kernels.simd.vectors import Frame, lane_frame, place, read_frame, read_vec, relative, write_frame
from cnp_planner.kernels.values import End

TOUCHING = 4 * ROUNDING  # From a smaller gap, no motion could be proved.
RESTING = -5e-4  # But what the hand holds may rest on something, and seem to be this far into it.
SINKING = 8e-5  # How much deeper than at an end a pair that rests or overlaps may get near there.

RUNG = 1.15e-3  # The others are this halved and doubled, which keeps them well below the gaps that people choose.
LIFTED = RUNG / 8  # What the hand holds counts as resting under this gap.
FIRST_DEPTH, DEPTH_STEP = 1e-4, 5e-4  # The rungs of overlaps.
NOISE = 1e-6  # Kept above a rung, so that measuring the gap again cannot find it under.
GOAL_ROOM = 1 / 8  # Of a goal's gap. A rung that leaves less to arrive in is passed over.

NEAR, NEAR_GROWTH = 0.05, 3.0  # Near is within NEAR + NEAR_GROWTH * clearance.
CAPSULES_NEAR = 0.2  # For the controller's capsules, which overlap by centimetres if at all.


class Allowance(Record):
    """The tight ends that one piece of a contact's motion is near."""

    ends: int
    pose: Array = doubles(2, 12)  # Of the body at each, in the frame that it is measured in.
    is_start: Array = array(bool, 2)
    clearance: float  # Of the contact.
    sag: float  # Of the piece.
    kept: float  # The least gap that any part was let off with.


@inline
def least_end_gap(robot: Robot, contact: Contact, is_start: bool) -> float:
    """An end at which the contact's pair is closer than this is a collision."""
    if contact.body >= robot.first_held and is_with_obstacle(contact):
        return RESTING
    if contact.body < robot.first_link and is_start:  # The controller's capsules: the arm may as well leave.
        return -math.inf
    return TOUCHING


@inline
def rung_below(gap: float) -> float:
    """It is over half of the gap."""
    return RUNG * 2.0 ** math.floor(math.log2(gap / RUNG))


@inline
def overlap_rung_below(gap: float) -> float:
    return -(FIRST_DEPTH + DEPTH_STEP * math.ceil(max(-gap - FIRST_DEPTH, 0.0) / DEPTH_STEP))


@routine
def gap_to_keep(gap: float, may_overlap: bool, is_start: bool) -> float:
    """What a pair must keep near an end where it has this gap."""
    in_contact = may_overlap and gap < LIFTED  # Or as good as, so that the only harm is in pressing.
    if is_start and in_contact:
        return max(overlap_rung_below(gap) + NOISE, gap - SINKING)
    if is_start:
        return rung_below(gap) + NOISE
    # A goal's gap is the user's choice and no earlier plan's, so what is given up there cannot add up.
    if in_contact:
        return gap - SINKING
    return rung_below(gap) + NOISE if gap - rung_below(gap) > GOAL_ROOM * gap else gap / 2


@inline
def displacement(robot: Robot, body: int, pose: Frame, moved: Frame) -> float:
    """A bound on how far any point of a body is from one pose to another."""
    change = Frame(moved.x - pose.x, moved.y - pose.y, moved.z - pose.z, moved.origin - pose.origin)
    turn = math.sqrt(0.5 * (change.x @ change.x + change.y @ change.y + change.z @ change.z))  # Of a unit vector.
    farthest = 0.0
    for sphere in range(robot.body[body].first_sphere, robot.body[body].end_sphere):
        shift = place(change, read_vec(robot.sphere, sphere))
        farthest = max(farthest, math.sqrt(shift @ shift) + turn * robot.sphere[sphere, 3])
    return farthest


@routine
def stays_near(robot: Robot, body: int, end: End, sweep: Sweep, first: int, last: int, zone: float) -> bool:
    """Whether a body is within `zone` of an end, at the beginning of one lane and at the end of another."""
    frame = robot.body[body].frame
    pose = read_frame(end.frame, frame)
    if not displacement(robot, body, pose, lane_frame(sweep.begin.frame, (frame, 0, first))) < zone:
        return False
    return displacement(robot, body, pose, lane_frame(sweep.end.frame, (frame, 0, last))) < zone


@routine
def allow_near(
    robot: Robot, contact: Contact, end: End, is_start: bool, sweep: Sweep, first: int, last: int, allowance: Allowance
) -> None:  # fmt: skip
    """Add an end to an allowance, if the contact's body stays near there over some lanes of a sweep."""
    zone = CAPSULES_NEAR if contact.body < robot.first_link else NEAR + NEAR_GROWTH * allowance.clearance
    zone -= allowance.sag
    if not stays_near(robot, contact.body, end, sweep, first, last, zone):
        return
    frame, viewer = robot.body[contact.body].frame, other_frame(robot, contact)
    on_other_branch = not is_carried_by(robot, frame, viewer)  # Then the other can leave and come back by itself.
    if on_other_branch and not stays_near(robot, other_body(contact), end, sweep, first, last, zone):
        return
    pose = read_frame(end.frame, frame)
    if not is_with_obstacle(contact):
        pose = relative(read_frame(end.frame, viewer), pose)
    write_frame(allowance.pose[allowance.ends], pose)
    allowance.is_start[allowance.ends] = is_start
    allowance.ends += 1
