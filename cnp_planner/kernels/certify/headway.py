"""Headway: a point of the robot that moves at v > CRAWL keeps `task.headway` * v from every obstacle.

Each point of a body lies in one of its spheres. A sphere that has the headway for its own fastest point settles the
matter for all that it holds. So the body's exact gap need only suit the fastest of its other spheres.
"""

from cnp_planner.kernels.collision.contacts import Scan
from cnp_planner.kernels.collision.spheres import Contact
from cnp_planner.kernels.kinematics.splines import Spans, velocity
from cnp_planner.kernels.kinematics.sweeps import JointTerms, Sweep, over_reach, set_surge_terms
from cnp_planner.kernels.kinematics.twists import Twists, angular_speed, point_speed, set_twists
from cnp_planner.kernels.robot import Robot
from cnp_planner.kernels.simd.compile import inline, routine
from cnp_planner.kernels.simd.lanes import Lanes, spread, where
from cnp_planner.kernels.simd.memory import load, store
from cnp_planner.kernels.simd.records import Array, Record
from cnp_planner.kernels.simd.vectors import read_vec
from cnp_planner.kernels.task import Task

CRAWL = 0.2  # m/s
_ROUNDING = 1 + 1e-4  # On each speed, to cover float32.


class Speeds(Record):
    """Of sixteen spans, per unit of their parameter."""

    begin: Twists
    end: Twists
    surge: JointTerms
    per_second: float  # Units of that parameter.


@routine
def set_speeds(robot: Robot, spans: Spans, step: float, sweep: Sweep, speeds: Speeds) -> None:
    """For spans of `step` seconds, and their sweep."""
    speeds.per_second = _ROUNDING / step
    for joint in range(robot.joints):
        store(speeds.begin.qd, joint, velocity(spans, joint, spread(0)))
        store(speeds.end.qd, joint, velocity(spans, joint, spread(1)))
    set_twists(robot, sweep.begin, speeds.begin)
    set_twists(robot, sweep.end, speeds.end)
    set_surge_terms(robot, spans, speeds.surge)


@inline
def spin_and_surge(robot: Robot, speeds: Speeds, frame: int) -> tuple[Lanes, Lanes]:
    spin = max(angular_speed(speeds.begin, frame), angular_speed(speeds.end, frame))
    return spin, over_reach(robot, speeds.surge, frame, robot.reach[frame])


@inline
def fastest_in(speeds: Speeds, frame: int, sphere: Array, spin: Lanes, surge: Lanes) -> Lanes:
    """A bound in m/s on the speed of a body's points within a sphere, given their frame's `spin_and_surge`."""
    centre = read_vec(sphere, 0)
    at_centre = max(point_speed(speeds.begin, frame, centre), point_speed(speeds.end, frame, centre))
    return (at_centre + spin * sphere[3] + surge) * speeds.per_second


@inline
def look_ahead(robot: Robot, task: Task, speeds: Speeds, scan: Scan) -> None:
    """Widen each body's horizon to its headway."""
    for index in range(robot.first_link, robot.bodies):
        body = robot.body[index]
        spin, surge = spin_and_surge(robot, speeds, body.frame)
        speed = fastest_in(speeds, body.frame, body.bound, spin, surge)
        store(scan.horizon, index, max(load(scan.horizon, index), where(speed > CRAWL, speed * task.headway, 0)))


@routine
def speed_in_doubt(robot: Robot, task: Task, contact: Contact, speeds: Speeds) -> Lanes:
    """In m/s, the most for the contact's spheres that may lack their headway; or 0 if none may."""
    body, fastest = robot.body[contact.body], spread(0)
    spin, surge = spin_and_surge(robot, speeds, body.frame)
    for sphere in range(body.first_sphere, body.end_sphere):
        speed = fastest_in(speeds, body.frame, robot.sphere[sphere], spin, surge)
        lacks = (speed > CRAWL) & (load(contact.sphere_gap, sphere - body.first_sphere) < speed * task.headway)
        fastest = max(fastest, where(lacks, speed, 0))
    return fastest


@inline
def slowdown(task: Task, speed: Lanes, gap: Lanes) -> Lanes:
    """How many times longer a motion must take, for points that now have this speed to have headway at this gap."""
    return speed / max(gap / task.headway, CRAWL) * (1 + 1e-6)
